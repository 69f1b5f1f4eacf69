"""The parsers that the project wrote give a result or a sentence, whatever is done to a good file."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.formats.clouds import read_cloud
from pitsight.lidar import wire
from pitsight.lidar.cloud import Cloud
from pitsight.settings import read_config
from pitsight.shape.blender import read_transforms
from pitsight.v1.cloud_pb2 import ENCODING_COMPACT, PointCloud
from pitsight_annotation.camera.colours import read_palette
from pitsight_annotation.camera.yolo_lists import read_classes
from pitsight_annotation.lidar.label_files import read_boxes
from pitsight_annotation.lidar.layouts import FrameFiles
from pitsight_capture.own.sensor_files import read_sensor

POSE = {"file_path": "a", "transform_matrix": np.eye(4).tolist()}
COMPACT = wire.cloud_message(Cloud.of(np.random.default_rng(0).normal(0, 9, (40, 3)))).data
GOOD = {
    "cloud.csv": (read_cloud, b'Site 4\n"x";y;z;note\n1,5;2;3;a\n4;5,5;6;b\n'),
    "cloud.xyz": (read_cloud, b"//X Y Z\n2\n1.5 2 3\n4 5.5 6\n"),
    "cloud.compact": (
        lambda path: wire.cloud_of(PointCloud(data=path.read_bytes(), encoding=ENCODING_COMPACT)),
        COMPACT,
    ),
    "labels.txt": (
        lambda path: read_boxes(FrameFiles(**dict.fromkeys(FrameFiles.__annotations__) | {"labels": path})),
        b"1 2 3 4 5 6 0.5 truck\n7 8 9 4 5 6 0 1 truck\n",
    ),
    "settings.yaml": (read_config, b"a: &x [1, 2.5]\nb: {c: *x, d: 2020-01-01}\n"),
    "colours.yaml": (read_palette, b"vessel: [[255, 0, 0], '#00ff00']\nbuoy: [0, 0, 255]\n"),
    "data.yaml": (lambda path: read_classes([path]), b"names:\n  0: boat\n  1: buoy\n"),
    "beams.csv": (read_sensor, b"channel,elevation,azimuth\n1,-2.5,0\n2,1.5,1\n"),
    "ouster.json": (read_sensor, b'{"beam_altitude_angles": [1, -1], "lidar_mode": "512x10"}'),
    "transforms.json": (read_transforms, json.dumps({"camera_angle_x": 0.7, "frames": [POSE]}).encode()),
}
AWKWARD = [
    *(bytes([one]) for one in b"\0\n\r\t ,;:\"'#[]{}-.*&!|"),
    b"nan",
    b"1e999",
    b"null",
    b"9" * 30,
    "²".encode(),
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(AWKWARD) | st.binary(max_size=3)),
    min_size=1,
    max_size=4,
)


@pytest.mark.parametrize("name", GOOD)
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=EDITS)
def test_a_damaged_file_is_read_or_refused(tmp_path, name, edits):
    (read, data), path = GOOD[name], tmp_path / name
    path.write_bytes(data)
    assert read(path)
    for share, dropped, added in edits:
        at = round(share * len(data))
        data = data[:at] + added + data[at + dropped :]
    path.write_bytes(data)
    with suppress(InputError):
        read(path)
