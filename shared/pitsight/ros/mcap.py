"""Writing clouds, poses and boxes as a ROS 2 MCAP, in the standard messages that Foxglove and RViz draw."""

import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from pitsight.arrays import Floats
from pitsight.errors import ConflictError, InputError
from pitsight.geometry.transforms import quaternion
from pitsight.lidar.answers import CloudAnswer
from pitsight.palette import class_rgb
from pitsight.ros.messages import Scan
from pitsight.store import PARTIAL

CLOUD, MARKERS = "sensor_msgs/msg/PointCloud2", "visualization_msgs/msg/MarkerArray"
CUBE, TEXT, DELETE_ALL = 1, 9, 3
FLOAT32, FLOAT64 = 7, 8


@dataclass(frozen=True)
class ShownBox:
    box: Floats
    caption: str
    class_index: int


class McapWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._types = writer, get_typestore(Stores.ROS2_HUMBLE)
        self._connections: dict[str, Any] = {}
        self._stamp_ns = 0

    def cloud(self, stamp_ns: int, frame: str, rows: Floats) -> None:
        """Rows of x, y, z and perhaps intensity."""
        size = rows.dtype.itemsize
        fields = [
            {"name": name, "offset": size * index, "datatype": FLOAT32 if size == 4 else FLOAT64, "count": 1}
            for index, name in enumerate(("x", "y", "z", "intensity")[: rows.shape[1]])
        ]
        layout = {"height": 1, "width": len(rows), "point_step": size * len(fields), "row_step": rows.nbytes}
        data = np.frombuffer(rows.tobytes(), np.uint8)
        values = {
            "header": _header(stamp_ns, frame),
            "fields": fields,
            "data": data,
            "is_dense": True,
            **layout,
        }
        self._write("/points", CLOUD, stamp_ns, values)

    def poses(self, stamp_ns: int, parent: str, parent_from_child: Mapping[str, Floats]) -> None:
        transforms = [
            {
                "header": _header(stamp_ns, parent),
                "child_frame_id": child,
                "transform": {"translation": _named(matrix[:3, 3]), "rotation": _named(quaternion(matrix))},
            }
            for child, matrix in parent_from_child.items()
        ]
        self._write("/tf", "tf2_msgs/msg/TFMessage", stamp_ns, {"transforms": transforms})

    def boxes(self, topic: str, stamp_ns: int, frame: str, boxes: Sequence[ShownBox]) -> None:
        """They replace those of the frame before."""
        header = _header(stamp_ns, frame)
        markers: list[dict[str, Any]] = [{"header": header, "action": DELETE_ALL}]
        for number, shown in enumerate(boxes):
            x, y, z, length, width, height, yaw = shown.box.tolist()
            colour = dict(zip("rgb", np.divide(class_rgb(shown.class_index), 255).tolist(), strict=True))
            turn, letters = _named([0, 0, math.sin(yaw / 2), math.cos(yaw / 2)]), max(0.2 * height, 0.5)
            cube = {"ns": "boxes", "type": CUBE, "scale": _named([length, width, height])}
            text = {"ns": "captions", "type": TEXT, "scale": {"z": letters}, "text": shown.caption}
            for marker, rise, opacity in ((cube, 0, 0.45), (text, height / 2 + letters, 1.0)):
                pose = {"position": _named([x, y, z + rise]), "orientation": turn}
                markers.append(
                    {
                        **marker,
                        "header": header,
                        "id": number,
                        "pose": pose,
                        "color": {**colour, "a": opacity},
                    }
                )
        self._write(topic, MARKERS, stamp_ns, {"markers": markers})

    def detections(self, scan: Scan, answer: CloudAnswer, level_from_sensor: Floats) -> None:
        """A cloud that has no stamp, as from a file, comes a second after the last."""
        self._stamp_ns = scan.stamp_ns or self._stamp_ns + 10**9
        frame = scan.frame_id or "lidar"
        boxes = [
            ShownBox(one.box(), f"{one.label} {one.score:.2f}", answer.classes.index(one.label))
            for one in answer.detections
        ]
        self.poses(self._stamp_ns, "level", {frame: level_from_sensor})
        self.cloud(self._stamp_ns, frame, scan.cloud.rows())
        self.boxes("/detections", self._stamp_ns, "level", boxes)

    def _write(self, topic: str, kind: str, stamp_ns: int, values: Mapping[str, Any]) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._types)
        self._writer.write(
            self._connections[topic], stamp_ns, self._types.serialize_cdr(self._built(kind, values), kind)
        )

    def _built(self, kind: str, values: Mapping[str, Any]) -> Any:
        """A message from dictionaries. rosbags wants every field, so those left out become zero."""
        fields: dict[str, Any] = {}
        for name, (node, detail) in self._types.fielddefs[kind][1]:
            described: Any = detail
            if node == Nodetype.NAME:
                fields[name] = self._built(described, values.get(name, {}))
            elif node == Nodetype.BASE:
                fields[name] = values.get(name, "" if described[0] == "string" else 0)
            elif described[0][0] == Nodetype.NAME:
                fields[name] = [self._built(described[0][1], one) for one in values.get(name, ())]
            else:
                fields[name] = values.get(name, np.empty(0, np.uint8))
        return self._types.types[kind](**fields)


@contextmanager
def writing_mcap(path: Path) -> Iterator[McapWriter]:
    """The file appears once it is whole."""
    if path.exists():
        raise ConflictError(f"{path} exists; choose another name.")
    if path.suffix != ".mcap" or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}; end its name in .mcap, in a folder that exists.")
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as partial:
        with Writer(Path(partial, "bag"), version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            yield McapWriter(writer)
        next(Path(partial, "bag").glob("*.mcap")).rename(path)


def _header(stamp_ns: int, frame: str) -> dict[str, Any]:
    return {"stamp": {"sec": stamp_ns // 10**9, "nanosec": stamp_ns % 10**9}, "frame_id": frame}


def _named(values: Sequence[float] | Floats) -> dict[str, float]:
    return dict(zip("xyzw", map(float, values), strict=False))
