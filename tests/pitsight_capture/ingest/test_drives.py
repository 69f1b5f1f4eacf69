from types import SimpleNamespace

import numpy as np
import pytest

from pitsight.camera.images import load_image, resized, to_png
from pitsight.errors import InputError
from pitsight.ros.images import camera_topics, pixels_of
from pitsight.traverse.dataset import picture_files, samples
from tests.support.ros import START_S, robot_run, write_bag


def stopped_at_ten(time_s):
    return 0.4 * (time_s < 10)


def labels(workspace, bag, **options):
    """By the numbers that the pictures show."""
    recording = workspace.import_data(bag, "drive", **options)
    frames = samples(workspace.store, workspace.annotate("drive"))
    colours = [load_image(data)[0, 0].astype(int) for data in picture_files(workspace.store, frames)]
    numbers = [int(one.frame.id[-7:]) // 500 for one in frames]
    assert np.allclose(colours, [(number, 90, 200) for number in numbers], atol=3)
    return recording, {number: one.frame for number, one in zip(numbers, frames, strict=True)}


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.bag", {}),
        ("a-mcap", {"compressed": True}),
        ("a", {"twist": False}),
        ("b.bag", {"stamp_shift_s": 9e5}),
    ],
)
def test_a_bag_is_labelled_from_its_odometry(workspace, tmp_path, name, how):
    recording, frames = labels(workspace, write_bag(tmp_path / name, robot_run(stopped_at_ten, 15, **how)))
    assert {number: frame.label for number, frame in frames.items()} == {
        **dict.fromkeys(range(16), "go"),
        **dict.fromkeys(range(17, 23), "no_go"),
    }
    assert (frames[0].reach_m, frames[18].stop_m) == (0.6, pytest.approx(0.3, abs=0.04))
    assert "every stop will count" in recording.notes[-1]


@pytest.mark.parametrize(("commands", "blocked"), [(stopped_at_ten, 0), (lambda time_s: 0.4, 6)])
def test_commands_tell_a_chosen_stop_from_a_forced_one(workspace, tmp_path, commands, blocked):
    _, frames = labels(
        workspace, write_bag(tmp_path / "a.bag", robot_run(stopped_at_ten, 15, commands=commands))
    )
    assert sum(frame.label == "no_go" for frame in frames.values()) == blocked


def spinning_wheels(time_s, topic, body):
    if topic == "/odom" and time_s < START_S + 13:
        body["twist"]["twist"]["linear"]["x"] = 0.4


def slow_poses(time_s, topic, body):
    if topic == "/odom":
        body["pose"]["pose"]["position"]["y"] = 0.4 * min(int(time_s - START_S), 10)


def frozen_stamps(time_s, topic, body):
    if "image" in topic and time_s > START_S + 8:
        body["header"]["stamp"] = {"sec": int(START_S) + 2, "nanosec": 0}


def cut_picture(time_s, topic, body):
    if "image" in topic and time_s > START_S + 14:
        body["data"] = body["data"][:5]


@pytest.mark.parametrize("spoil", [spinning_wheels, slow_poses, frozen_stamps, cut_picture])
def test_a_flawed_bag_gives_no_wrong_label(workspace, tmp_path, spoil):
    messages = robot_run(stopped_at_ten, 15)
    for time_s, topic, _, body in messages:
        spoil(time_s, topic, body)
    _, frames = labels(workspace, write_bag(tmp_path / "a.bag", messages))
    assert all((frame.label == "go") == (number < 16) for number, frame in frames.items())
    assert {2, 14, 18} <= frames.keys()


@pytest.mark.parametrize(("stuck_at_s", "last_go"), [(10, 16), (99, 99)])
def test_wheel_odometry_that_drives_on_against_an_obstacle_is_belied_by_the_pictures(
    workspace, tmp_path, stuck_at_s, last_go
):
    rng, messages = np.random.default_rng(0), robot_run(lambda time_s: 0.4, 15, compressed=True)
    ground = resized(rng.integers(40, 215, (60, 12, 3), np.uint8), 160, 800)
    for time_s, topic, _, body in messages:
        if "image" in topic:
            top = round(30 * min(time_s - START_S, stuck_at_s)) + rng.integers(2)
            noisy = ground[top : top + 120] * (0.2 if 4 < time_s - START_S < 7 else 1) + rng.normal(
                0, 6, (120, 160, 3)
            )
            body["data"] = np.frombuffer(to_png(noisy.clip(0, 255).astype(np.uint8)), np.uint8)
    workspace.import_data(write_bag(tmp_path / "a.bag", messages), "drive")
    frames = samples(workspace.store, workspace.annotate("drive"))
    blocked = {int(one.frame.id[-7:]) // 500: one.is_blocked for one in frames}
    assert {2, 14, 18, 22} <= blocked.keys()
    assert all(is_blocked == (number > last_go) for number, is_blocked in blocked.items())


def test_a_long_drive_splits_into_blocks_with_gaps(workspace, tmp_path):
    _, frames = labels(workspace, write_bag(tmp_path / "a.bag", robot_run(lambda time_s: 1.0, 100)))
    assert {frame.split for frame in frames.values()} == {"train", "val", "test"}
    assert min(abs(a - b) for a in frames for b in frames if frames[a].split != frames[b].split) > 5


def test_what_a_bag_lacks_or_has_twice_is_named(workspace, tmp_path):
    messages = robot_run(stopped_at_ten, 12)
    second = [(time_s, "/rear/image", *rest) for time_s, topic, *rest in messages if "image" in topic]
    two = write_bag(tmp_path / "two.bag", sorted(messages + second, key=lambda message: message[0]))
    for bag, message in {
        write_bag(tmp_path / "blind.bag", second): r"no odometry; its topics are /rear/image \(Image\)",
        write_bag(tmp_path / "parked.bag", robot_run(lambda time_s: 0.0, 3)): "never drove forwards",
        two: "choose one with --topic",
    }.items():
        with pytest.raises(InputError, match=message):
            workspace.import_data(bag, "drive")
    assert workspace.import_data(two, "drive", topic="camera/image", seconds=5).frames == 10


def test_depth_and_compressed_copies_are_no_other_camera():
    topics = {"/a": "Image", "/a/compressed": "CompressedImage", "/depth/image": "Image", "/odom": "Odometry"}
    assert camera_topics(topics) == ["/a"]


@pytest.mark.parametrize(
    ("encoding", "rows", "colour"),
    [
        ("rgb8", [[200, 90, 10] * 4] * 4, (200, 90, 10)),
        ("bgra8", [[10, 90, 200, 255] * 4] * 4, (200, 90, 10)),
        ("mono8", [[70] * 4] * 4, (70, 70, 70)),
        ("bayer_rggb8", [[200, 90] * 2, [90, 10] * 2] * 2, (200, 90, 10)),
        ("bayer_grbg8", [[90, 200] * 2, [10, 90] * 2] * 2, (200, 90, 10)),
        ("yuv422", [[128, 235] * 4] * 4, (255, 255, 255)),
    ],
)
def test_encodings_give_rgb(encoding, rows, colour):
    data = np.array(rows, np.uint8).ravel()
    message = SimpleNamespace(encoding=encoding, height=4, width=4, step=0, is_bigendian=0, data=data)
    assert tuple(pixels_of(message)[1, 1]) == colour
    message.height = 5
    with pytest.raises(InputError, match="4 × 5"):
        pixels_of(message)
