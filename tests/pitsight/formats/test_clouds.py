import tempfile
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud

from pitsight.errors import InputError
from pitsight.formats.clouds import read_cloud

POINTS = np.random.default_rng(0).uniform(-80, 80, (300, 3)).astype(np.float32)


def _pcd(encoding):
    return lambda path, points: PointCloud.from_xyzi_points(_padded(points, 4)).save(path, encoding)


def _ply(**options):
    def write(path, points):
        rows = np.rec.fromarrays([points[:, 2], points[:, 0], points[:, 1]], names="z,x,y")
        PlyData([PlyElement.describe(rows, "vertex")], **options).write(path)

    return write


def _las(path, points):
    las = laspy.create()
    las.header.scales, las.header.offsets = [0.001] * 3, points[0].round() if len(points) else [0] * 3
    las.x, las.y, las.z = points.astype(float).T
    las.write(path)


def _padded(points, columns):
    return np.pad(points, ((0, 0), (0, columns - 3)), constant_values=9)


WRITERS = {
    "ascii.pcd": _pcd(Encoding.ASCII),
    "binary.pcd": _pcd(Encoding.BINARY),
    "compressed.pcd": _pcd(Encoding.BINARY_COMPRESSED),
    "text.ply": _ply(text=True),
    "big.ply": _ply(byte_order=">"),
    "a.las": _las,
    "a.laz": _las,
    "a.npy": lambda path, points: np.save(path, _padded(points, 4)),
    "kitti.bin": lambda path, points: _padded(points, 4).tofile(path),
    "nuscenes.pcd.bin": lambda path, points: _padded(points, 5).tofile(path),
    "a.xyz": np.savetxt,
}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(
    points=arrays(np.float32, st.tuples(st.integers(1, 40), st.just(3)), elements=st.floats(1, 200, width=32))
)
def test_round_trip(name, points):
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](Path(folder, name), points)
        shouting = Path(folder, name).rename(Path(folder, f"Mine É {name.upper()}"))
        assert np.allclose(read_cloud(shouting).points, points, atol=1e-3)


@pytest.mark.parametrize("name", WRITERS)
def test_an_empty_cloud_is_no_error(name, tmp_path):
    WRITERS[name](tmp_path / name, POINTS[:0])
    assert read_cloud(tmp_path / name).points.shape == (0, 3)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.xyz"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_truncated_file_is_refused(name, kept, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, POINTS)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept) | 1])
    with pytest.raises(InputError, match="truncated"):
        read_cloud(path)


@pytest.mark.parametrize(("name", "row_bytes"), [("binary.pcd", 16), ("a.las", 34)])
def test_a_file_cut_between_two_points_is_refused(name, row_bytes, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, POINTS)
    path.write_bytes(path.read_bytes()[: -10 * row_bytes])
    with pytest.raises(InputError, match="290 of 300"):
        read_cloud(path)


def test_unusable_points_are_dropped_and_counted(tmp_path):
    np.save(tmp_path / "a.npy", [[1, 2, 3], [0, 0, 0], [np.nan, 1, 1], [1, np.inf, 1], [0, 0, 1]])
    cloud = read_cloud(tmp_path / "a.npy")
    assert (cloud.points.tolist(), cloud.dropped) == ([[1, 2, 3], [0, 0, 1]], 3)


def test_survey_coordinates_stay_exact(tmp_path):
    survey = POINTS + np.array([712_345.678, 7_481_234.567, 540])
    _las(tmp_path / "a.las", survey)
    header = (
        "FIELDS x y z\r\nSIZE 4 4 4\r\nTYPE F F F\r\nCOUNT 1 1 1\r\nWIDTH 300\r\nPOINTS 300\r\nDATA ascii"
    )
    np.savetxt(tmp_path / "a.pcd", survey, "%.4f", "\t", "\r\n", header, comments="")
    for name in ("a.las", "a.pcd"):
        assert abs(read_cloud(tmp_path / name).points - survey).max() < 1e-3


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (POINTS.T, "transposed"),
        (POINTS[:, :2], "shape"),
        (np.array([{}]), "not a .npy"),
        (POINTS * 1e30, "20,000 km"),
    ],
)
def test_arrays_that_are_no_cloud(rows, cause, tmp_path):
    np.save(tmp_path / "a.npy", rows)
    with pytest.raises(InputError, match=cause):
        read_cloud(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (
            "a.pcd",
            "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 1\nPOINTS {}\nDATA binary_compressed\n",
        ),
        (
            "a.ply",
            "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nend_header\n",
        ),
    ],
)
def test_a_header_past_the_limit_is_refused(name, header, tmp_path):
    (tmp_path / name).write_text(header.format(2 * 10**9))
    with pytest.raises(InputError, match="the limit is"):
        read_cloud(tmp_path / name)


def _las_in(path, epsg):
    las = laspy.create(point_format=6, file_version="1.4")
    las.header.add_crs(pyproj.CRS(epsg))
    las.x, las.y, las.z = np.array([[100.0], [50.0], [10.0]])
    las.write(path)


@pytest.mark.parametrize(
    ("epsg", "across", "up"),
    [("EPSG:28350", 1, 1), ("EPSG:2903", 0.3048006, 0.3048006), ("EPSG:2903+5703", 0.3048006, 1)],
)
def test_a_survey_in_feet_is_read_in_metres(tmp_path, epsg, across, up):
    _las_in(tmp_path / "a.las", epsg)
    cloud = read_cloud(tmp_path / "a.las")
    assert (*cloud.points[0], *cloud.source_units_m) == pytest.approx(
        (100 * across, 50 * across, 10 * up, across, up)
    )


def test_a_survey_in_degrees_is_refused(tmp_path):
    _las_in(tmp_path / "a.las", "EPSG:4326")
    with pytest.raises(InputError, match="latitude and longitude"):
        read_cloud(tmp_path / "a.las")


def test_old_and_untidy_headers(tmp_path):
    row = "712345.25 7123420.25 3\n"
    (tmp_path / "a.pcd").write_text(
        f"VERSION .6\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 1\nPOINTS 1\nDATA ascii\n{row}"
    )
    fields = "".join(f"property float {axis}\n" for axis in "xyz")
    ply = f"ply\nformat ascii 1.0\ncomment Grube Süd\nelement vertex 1\n{fields}end_header\n{row}"
    (tmp_path / "a.ply").write_text(ply, encoding="utf-8")
    for name in ("a.pcd", "a.ply"):
        assert read_cloud(tmp_path / name).points.tolist() == [[712345.25, 7123420.25, 3]]


def test_zeros_after_a_binary_pcd_are_padding_but_points_are_not(tmp_path):
    path = tmp_path / "a.pcd"
    WRITERS["binary.pcd"](path, POINTS)
    whole = path.read_bytes()
    path.write_bytes(whole + bytes(4000))
    assert len(read_cloud(path).points) == 300
    path.write_bytes(whole + whole[-32:])
    with pytest.raises(InputError, match="302 points but its header says 300"):
        read_cloud(path)


def test_unknown_and_missing_files(tmp_path):
    (tmp_path / "a.e57").write_bytes(b"ASTM")
    for name, cause in (("a.e57", "unknown kind"), ("b.pcd", "does not exist"), (".", "is a folder")):
        with pytest.raises(InputError, match=cause):
            read_cloud(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("clouds/ouster-os2-128.pcd", 119_682),
        ("clouds/source.ply", 64_685),
        ("clouds/car6.pcd", 10_031),
        ("clouds/lamppost.pcd", 1_771),
        ("clouds/ascii_with_underscore.pcd", 213),
        ("clouds/simple.laz", 1_065),
        ("clouds/test1_4.las", 1_000),
        ("clouds/survey.las", 25_408),
        ("kitti/training/velodyne/000001.bin", 120_268),
    ],
)
def test_real_files(outside_samples, name, count):
    assert len(read_cloud(outside_samples / name).points) == count
