"""Small files that claim or expand to far too much are refused by a process that has little memory."""

import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib

import laspy
import numpy as np
import pytest
import zstandard

from pitsight.lidar import codec

pytestmark = pytest.mark.system

CAPPED = """
import json, resource, sys
import psutil
from pitsight.errors import PitsightError
from pitsight.lidar.wire import cloud_of
from pitsight.v1.cloud_pb2 import ENCODING_COMPACT, PointCloud
from pitsight.camera.images import load_image
from pitsight.formats.clouds import read_cloud
from pitsight_console import Workspace
from pathlib import Path
import laspy, pyproj, pitsight_annotation.traverse.folders, pitsight_capture.mine.recorder

READERS = {
    ".png": load_image,
    ".compact": lambda path: cloud_of(PointCloud(data=path.read_bytes(), encoding=ENCODING_COMPACT)),
    ".yaml": lambda path: Workspace().simulate("mine", "own", config=path),
    ".zip": lambda path: Workspace().import_data(path, "own"),
}
cap = psutil.Process().memory_info().data + (300 << 20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for path in map(Path, sys.argv[1:]):
    try:
        READERS.get(path.suffix, read_cloud)(path)
    except PitsightError as error:
        print(json.dumps([path.name, str(error)]))
"""


def _png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(side * (side // 8 + 1))))
        + chunk(b"IEND", b"")
    )


def _compact(points):
    writer = zstandard.ZstdCompressor().compressobj()
    body = b"".join(writer.compress(bytes(1 << 24)) for _ in range(64)) + writer.flush()
    return codec.HEADER.pack(codec.VERSION, points, 0, 0, 0, 0, 0.02) + body


def _zip():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for name in ("go/a.png", "no_go/b.png"):
            archive.writestr(name, bytes(100 << 20))
    return data.getvalue()


def _npy():
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 3)}
    np.lib.format.write_array_header_1_0(data := io.BytesIO(), header)
    return data.getvalue()


def _pcd(points, unpacked_bytes):
    header = (
        f"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {points}\nHEIGHT 1\n"
        f"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}\nDATA binary_compressed\n"
    )
    return header.encode() + struct.pack("<II", 2, unpacked_bytes) + b"\0\0"


def _laz(points):
    survey = laspy.create(point_format=0, file_version="1.2")
    survey.x = survey.y = survey.z = np.zeros(100_000)
    survey.write(data := io.BytesIO(), do_compress=True)
    struct.pack_into("<I", data.getbuffer(), 107, points)
    return data.getvalue()


def _aliases():
    levels = (f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 10)}]" for level in range(1, 12))
    return "\n".join(["a0: &a0 [1]", *levels]).encode()


def test_each_is_refused_with_its_cause_within_300_mib(tmp_path):
    files = {
        "huge.png": (_png(30_000), "pixels"),
        "many.compact": (_compact(1 << 30), "the limit is 2,000,000"),
        "lying.compact": (_compact(1000), "damaged"),
        "bomb.zip": (_zip(), "would unpack to"),
        "many.npy": (_npy(), "many.npy"),
        "many.pcd": (_pcd(10**9, 12), "100,000,000"),
        "lying.pcd": (_pcd(10, 4_000_000_000), "lying.pcd"),
        "many.laz": (_laz(4 * 10**9), "100,000,000"),
        "lying.laz": (_laz(10**8), "truncated"),
        "aliases.yaml": (_aliases(), "once its aliases are written out"),
        "endless.yaml": (b"a: &a [*a]", "once its aliases are written out"),
        "deep.yaml": (b"a: " + b"[" * 100_000, "deep.yaml"),
    }
    for name, (data, _) in files.items():
        assert len(data) < 1 << 20
        (tmp_path / name).write_bytes(data)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *files], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    said = dict(map(json.loads, done.stdout.splitlines()))
    assert said.keys() == files.keys(), done.stderr
    assert {name: said[name] for name, (_, cause) in files.items() if cause not in said[name]} == {}
