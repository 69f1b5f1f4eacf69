import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import center_of_mass

from pitsight.camera.images import decode_reduced, load_image, resized
from pitsight.camera.video import read_video
from pitsight.errors import InputError

RGB = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
GREY = np.repeat(RGB[..., :1], 3, axis=2)
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def _saved(image, kind, orientation=1):
    buffer, tags = io.BytesIO(), Image.Exif()
    tags[0x0112] = orientation
    image.save(buffer, kind, exif=tags)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_upright(kind, orientation):
    assert np.array_equal(
        load_image(_saved(Image.fromarray(RGB).transpose(STORED_AS[orientation]), kind, orientation)), RGB
    )


def test_a_reduced_jpeg_keeps_its_true_upright_size():
    data = _saved(Image.fromarray(RGB).resize((1600, 800)), "JPEG", 6)
    image, size = decode_reduced(data, "a", 400)
    assert (image.shape, size) == ((400, 200, 3), (800, 1600))


@pytest.mark.parametrize("orientation", [1, *STORED_AS])
def test_a_reduced_jpeg_of_odd_size_shifts_nothing(orientation):
    pixels = np.zeros((1201, 1601), np.uint8)
    pixels[1000:1150, 1400:1550] = 255
    data = _saved(Image.fromarray(pixels), "JPEG", orientation)

    def middle(image):
        return np.add(center_of_mass(image[..., 0] * (image[..., 0] > 8)), 0.5) / image.shape[:2]

    reduced, size = decode_reduced(data, "a", 200)
    assert (max(reduced.shape), size) == (201, load_image(data).shape[1::-1])
    assert middle(reduced) == pytest.approx(middle(load_image(data)), abs=0.5 / 1600)


@pytest.mark.parametrize("ending", [".png", ".tiff"])
@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_deep_pictures_give_their_eight_bit_twins(ending, white, channels):
    deep = np.rint(np.dstack([RGB[..., ::-1], RGB[..., 0] * 0 + 255]) / 255 * white).astype(np.uint16)
    data = cv2.imencode(ending, deep[..., 2] if channels == 1 else deep[..., :channels])[1].tobytes()
    assert np.array_equal(load_image(data), GREY if channels == 1 else RGB)


def test_deep_colour_tiffs_turn_upright_too():
    buffer = io.BytesIO()
    stored = np.rot90(RGB).astype(np.uint16) * 257
    tifffile.imwrite(buffer, stored, photometric="rgb", extratags=[(0x0112, "H", 1, 6)])
    assert np.array_equal(load_image(buffer.getvalue()), RGB)


@pytest.mark.parametrize(("mode", "expected"), [("L", GREY), ("LA", GREY), ("RGBA", RGB), ("CMYK", RGB)])
def test_grey_alpha_and_ink(mode, expected):
    assert np.array_equal(load_image(_saved(Image.fromarray(expected).convert(mode), "TIFF")), expected)


def test_a_hot_pixel_does_not_darken_a_twelve_bit_picture():
    deep = np.full((200, 200), 2048, np.uint16)
    deep[0, 0] = 65535
    assert load_image(deep)[1, 1, 0] == 128


def test_arrays_of_other_types():
    assert np.array_equal(load_image(RGB / 255), RGB)
    assert np.array_equal(load_image(RGB[..., 0]), GREY)
    with pytest.raises(InputError, match="height × width"):
        load_image(RGB.transpose(2, 0, 1))


@pytest.mark.parametrize(
    "data",
    [b"", b"text", _saved(Image.fromarray(RGB), "JPEG")[:-200], _saved(Image.fromarray(RGB), "PNG")[:-900]],
)
def test_a_damaged_file_is_refused(data):
    with pytest.raises(InputError, match="truncated, damaged"):
        load_image(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_small_file_of_too_many_pixels_is_refused():
    with pytest.raises(InputError, match="million pixels"):
        load_image(_saved(Image.new("1", (12_000, 12_000)), "PNG"))


def test_shrinking_leaves_no_aliasing():
    stripes = np.tile(np.array([0, 255], np.uint8), (90, 2500))[..., None].repeat(3, axis=2)
    assert np.ptp(resized(stripes, 640, 11)) < 10


def test_a_video_gives_its_frames_in_rgb_and_says_when_it_is_cut_short(tmp_path):
    writer = cv2.VideoWriter(str(path := tmp_path / "a é.AVI"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (48, 32))
    for _ in range(30):
        writer.write(RGB // 8 + np.array([0, 0, 200], np.uint8))
    writer.release()
    frames = list(read_video(path))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 10)
    assert frames[0].image.mean(axis=(0, 1)).argmax() == 0
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"ends after \d+ of its 30 frames"):
        list(read_video(path))
