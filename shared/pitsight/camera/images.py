"""Pictures as upright 8-bit RGB arrays, from files, bytes or other arrays."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile

from pitsight.arrays import Array
from pitsight.camera.endings import is_like_points, is_video
from pitsight.errors import InputError

type ImageSource = str | os.PathLike[str] | bytes | Array | Image.Image

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "TGA")
MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 1 << 30
JPEG_QUALITY = 92
SHOWN_PX = 1280
TURNED_SIDEWAYS = (5, 6, 7, 8)
ORIENTATION, PLANAR_CONFIGURATION, BITS_PER_SAMPLE = 0x0112, 0x011C, 0x0102
UPRIGHT_BY = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
HOT_PIXELS_SHARE = 1e-4

# The limit here is MAX_PIXELS, which is above that at which Pillow warns.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_image(source: ImageSource) -> Array:
    """(H, W, 3). An array is RGB, RGBA or grey; floats run from 0 to 1."""
    return load_reduced(source, None)[0]


def load_reduced(
    source: ImageSource, longest: int | None, most_pixels: int = MAX_PIXELS
) -> tuple[Array, tuple[int, int]]:
    """As `decode_reduced`, from any source."""
    if isinstance(source, bytes):
        return decode_reduced(source, "The image", longest, most_pixels)
    if isinstance(source, str | os.PathLike):
        if is_video(source):
            raise InputError(f"{source} is a video; give each frame of `pitsight.read_video` in turn.")
        return decode_reduced(read_bytes(Path(source)), str(source), longest, most_pixels)
    pixels = _pixels(source) if isinstance(source, Image.Image) else _rgb(np.asarray(source))
    return pixels, (pixels.shape[1], pixels.shape[0])


def shown(source: ImageSource, most_pixels: int = MAX_PIXELS) -> tuple[Array, tuple[int, int]]:
    """The picture at no more than a screen's size, and its full size."""
    image, size = load_reduced(source, SHOWN_PX, most_pixels)
    width, height = (max(round(side * min(SHOWN_PX / max(size), 1)), 1) for side in size)
    return resized(image, width, height), size


def load_alpha(source: ImageSource) -> Array | None:
    """(H, W) bytes, of a picture that loads. None if no part of it is transparent."""
    if isinstance(source, np.ndarray):
        has_alpha = source.ndim == 3 and source.shape[2] in (2, 4)
        alpha = _rgb(source[..., -1:])[..., 0] if has_alpha else None
    else:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        with (
            nullcontext(file) if isinstance(file, Image.Image) else Image.open(file, formats=FORMATS) as image
        ):
            has_alpha = image.has_transparency_data
            alpha = np.asarray(_upright(image).convert("RGBA").getchannel("A")) if has_alpha else None
    return np.ascontiguousarray(alpha) if alpha is not None and alpha.min() < 128 else None


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 1 GiB, which is too large for a picture.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, name: str) -> Array:
    return decode_reduced(data, name, None)[0]


@contextmanager
def _opened(data: bytes, name: str, most_pixels: int) -> Iterator[ImageFile.ImageFile]:
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > most_pixels:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise InputError(f"{name} has over {most_pixels // 10**6} million pixels; make it smaller.") from None
    except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
        raise InputError(f"{name} is truncated, damaged or not a JPEG, PNG or TIFF picture.") from error


def pixel_count(data: bytes, name: str) -> int:
    """By its header alone."""
    with _opened(data, name, MAX_PIXELS) as image:
        return image.width * image.height


def decode_reduced(
    data: bytes, name: str, longest: int | None, most_pixels: int = MAX_PIXELS
) -> tuple[Array, tuple[int, int]]:
    """The picture, and its true width and height. A JPEG may come smaller, but not below `longest`."""
    with _opened(data, name, most_pixels) as image:
        tags = getattr(image, "tag_v2", {})
        if tags.get(PLANAR_CONFIGURATION) == 2 and tags.get(BITS_PER_SAMPLE, ())[1:2] == (16,):
            raise InputError(f"{name} keeps its 16-bit colours in separate planes; save it interleaved.")
        if is_deep(image):
            # Pillow would keep each value's high byte, which leaves a 12-bit camera's picture dark.
            deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
            if deep is None:
                raise OSError("damaged")
            return _rgb(deep), (deep.shape[1], deep.shape[0])
        (width, height), is_sideways = image.size, image.getexif().get(ORIENTATION) in TURNED_SIDEWAYS
        most = min(max(image.size) / (longest or 1 << 30), *image.size)
        factor = max(n for n in (1, 2, 4, 8) if n <= max(most, 1))
        if factor == 1 or not (drafted := image.draft("RGB", (width // factor, height // factor))):
            pixels = _pixels(image)
            return pixels, (pixels.shape[1], pixels.shape[0])
        # A last block that was rounded up would shift every box.
        pixels = _pixels(image.resize(image.size, Image.Resampling.BICUBIC, drafted[1]))
        return pixels, (height, width) if is_sideways else (width, height)


def orientation_of(data: bytes) -> int:
    """The EXIF tag of a picture that decodes. 1 is upright."""
    orientation = Image.open(io.BytesIO(data), formats=FORMATS).getexif().get(ORIENTATION, 1)
    return int(orientation) if orientation in range(2, 9) else 1


def is_deep(opened: ImageFile.ImageFile) -> bool:
    """Whether it has 16 bits of colour. Ask before its pixels or tags are read."""
    return (
        opened.mode in ("RGB", "RGBA")
        and any(";16" in str(tile.args) for tile in opened.tile)
        and opened.format in ("PNG", "TIFF")
    )


def _upright(image: Image.Image) -> Image.Image:
    image.load()  # Which turns a TIFF, and drops its tag.
    turn = UPRIGHT_BY.get(image.getexif().get(ORIENTATION, 1))
    return image if turn is None else image.transpose(turn)


def _pixels(image: Image.Image) -> Array:
    image = _upright(image)
    return _rgb(
        np.asarray(image if image.mode in ("RGB", "F") or image.mode[0] == "I" else image.convert("RGB"))
    )


def _rgb(array: Array) -> Array:
    if is_like_points(array) and array.dtype.kind == "f":
        raise InputError(f"An array of {array.shape} floats looks like points, and not like a picture.")
    array = array * np.uint8(255) if array.dtype == bool else array
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size or pixels.dtype.kind not in "uif":
        raise InputError(f"An image is height × width × 1 to 4 numbers, not {array.shape} of {array.dtype}.")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"The image has over {MAX_PIXELS // 10**6} million pixels; make it smaller.")
    pixels = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    if pixels.dtype != np.uint8:
        pixels = _eight_bits(pixels)
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else np.repeat(pixels, 3, axis=2))


def _eight_bits(pixels: Array) -> Array:
    """White is the top of the fewest bits, from 8, 10, 12, 14 and 16, that hold all but hot pixels."""
    highest = float(np.quantile(pixels[::2, ::2], 1 - HOT_PIXELS_SHARE, method="lower"))
    if not np.isfinite(pixels).all():
        raise InputError("The image has values that are not finite.")
    whites = [*([1.0] if pixels.dtype.kind == "f" else []), 255, 1023, 4095, 16383, 65535, highest]
    white = next(white for white in whites if highest <= white * (1.5 if white == 1 else 1))
    scaled: Array = np.rint(pixels.astype(np.float32) * np.float32(255 / white))
    return scaled.clip(0, 255).astype(np.uint8)


def resized(image: Array, width: int, height: int) -> Array:
    """Without aliasing."""
    across, down = image.shape[1] / width, image.shape[0] / height
    if across.is_integer() and down.is_integer():
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    # Averaging by areas is slow for other factors. Halving is quick, and leaves too little to alias.
    while min(image.shape[1] / width, image.shape[0] / height) >= 2:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def file_bytes(source: ImageSource) -> bytes:
    """A file's own bytes, or pixels as a PNG file with their transparency."""
    if isinstance(source, bytes | str | os.PathLike):
        return source if isinstance(source, bytes) else read_bytes(Path(source))
    pixels, alpha = load_image(source), load_alpha(source)
    return to_png(pixels if alpha is None else np.dstack([pixels, alpha]))


def to_png(image: Array) -> bytes:
    """Of RGB or RGBA."""
    order = cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    return cv2.imencode(".png", cv2.cvtColor(image, order))[1].tobytes()


def to_jpeg(image: Array, quality: int = JPEG_QUALITY) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality))[
        1
    ].tobytes()
