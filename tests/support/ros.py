"""A small Gazebo run, whose true boxes are known at every instant, as messages and as bags."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from pitsight.camera.images import to_png
from pitsight.geometry.transforms import pose, transform
from pitsight.ros.bags import STATES

START_S, SIZE_M = 100.0, (8.0, 3.0, 4.0)
CLOUD, TF = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"


def truck_at(time_s):
    """It turns through a half turn, where a quaternion changes its sign."""
    return pose((320 + 2 * (time_s - START_S), 205, 10), 2.9 + 0.4 * (time_s - START_S))


def level_sensor():
    return pose((300, 200, 14), 0.7)


def true_box(time_s):
    level_from_truck = np.linalg.inv(level_sensor()) @ truck_at(time_s)
    yaw = np.arctan2(level_from_truck[1, 0], level_from_truck[0, 0])
    return np.array([*transform(level_from_truck, np.array([0, 0, SIZE_M[2] / 2])), *SIZE_M, yaw])


def _time(time_s):
    return {"sec": int(time_s), "nanosec": round(time_s % 1 * 1e9)}


def _header(time_s, frame):
    return {"stamp": _time(time_s), "frame_id": frame}


def _pose(matrix, names=("position", "orientation")):
    parts = matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_quat(canonical=True)
    return {
        name: dict(zip("xyzw", part.tolist(), strict=False)) for name, part in zip(names, parts, strict=True)
    }


def tf(time_s, parent, child, matrix):
    place = _pose(matrix, ("translation", "rotation"))
    return {"transforms": [{"header": _header(time_s, parent), "child_frame_id": child, "transform": place}]}


def cloud_message(time_s, points, rows=2, point_step=32):
    """Organised, with padding between fields, points and rows."""
    columns, row_step = len(points) // rows, len(points) // rows * point_step + 8
    data, offsets = np.zeros(rows * row_step, np.uint8), {"x": 4, "y": 8, "z": 16}
    for axis, offset in enumerate(offsets.values()):
        np.ndarray((rows, columns), "<f4", data, offset, (row_step, point_step))[:] = points[:, axis].reshape(
            rows, -1
        )
    fields = [{"name": name, "offset": offset, "datatype": 7, "count": 1} for name, offset in offsets.items()]
    layout = {"height": rows, "width": columns, "point_step": point_step, "row_step": row_step}
    return {
        "header": _header(time_s, "lidar"),
        "fields": fields,
        "data": data,
        "is_bigendian": False,
        **layout,
    }


def run(poses="tf", seconds=2, tilt=0.0, pose_delay_s=0.0, scans_per_s=2):
    """Time, topic, type and content, in the order of time. Poses come at 2 Hz, and scans between them."""
    sensor = level_sensor() @ pose(pitch=tilt)
    messages = [] if poses == "states" else [(START_S, "/tf_static", TF, tf(0, "/world", "lidar", sensor))]
    for time_s in START_S + np.arange(0, seconds + 0.1, 0.5):
        stamp, place = time_s + pose_delay_s, truck_at(time_s)
        if poses == "tf":
            messages.append((time_s, "/tf", TF, tf(stamp, "world", "truck1/base_link", place)))
        elif poses == "odometry":
            body = {
                "header": _header(stamp, "world"),
                "child_frame_id": "truck1/base_link",
                "pose": {"pose": _pose(place)},
            }
            messages.append((time_s, "/truck1/odom", "nav_msgs/msg/Odometry", body))
        else:
            body = {"name": ["mast", "truck1/base_link"], "pose": [_pose(sensor), _pose(place)]}
            messages.append((time_s, "/clock", "rosgraph_msgs/msg/Clock", {"clock": _time(time_s)}))
            messages.append((time_s, "/gazebo/model_states", "gazebo_msgs/msg/ModelStates", body))
    body_points = np.random.default_rng(0).uniform((-0.49, -0.49, 0.1), (0.49, 0.49, 0.99), (300, 3)) * SIZE_M
    for time_s in scan_times(seconds, scans_per_s):
        points = np.concatenate(
            [transform(np.linalg.inv(sensor) @ truck_at(time_s), body_points), np.full((2, 3), np.nan)]
        )
        messages.append((time_s, "/points", CLOUD, cloud_message(time_s, points)))
    return sorted(messages, key=lambda message: message[0])


def scan_times(seconds=2, scans_per_s=2):
    return START_S + 0.0625 + np.arange(seconds * scans_per_s) / scans_per_s


def robot_run(speed_at, seconds, *, commands=None, twist=True, compressed=False, stamp_shift_s=0.0):
    """Odometry at 20 Hz, and at 2 Hz a picture whose red is its number. `commands` is the speed wanted."""
    messages, gone = [], 0.0
    for tick in range(20 * seconds):
        time_s, speed = START_S + tick / 20, speed_at(tick / 20)
        body = {
            "header": _header(time_s, "odom"),
            "pose": {"pose": _pose(pose((0, gone, 0), np.pi / 2))},
            "twist": {"twist": {"linear": {"x": speed * twist}}},
        }
        messages.append((time_s, "/odom", "nav_msgs/msg/Odometry", body))
        gone += speed / 20
        if commands:
            messages.append(
                (time_s, "/cmd_vel", "geometry_msgs/msg/Twist", {"linear": {"x": commands(tick / 20)}})
            )
        if tick % 10 == 5:
            pixels, header = (
                np.full((6, 8, 3), (tick // 10, 90, 200), np.uint8),
                _header(time_s + stamp_shift_s, "eye"),
            )
            if compressed:
                kind, body = "CompressedImage", {"data": np.frombuffer(to_png(pixels), np.uint8)}
            else:
                padded = np.pad(pixels[..., ::-1].reshape(6, -1), ((0, 0), (0, 4))).ravel()
                kind, body = (
                    "Image",
                    {"height": 6, "width": 8, "step": 28, "encoding": "bgr8", "data": padded},
                )
            messages.append((time_s, "/camera/image", f"sensor_msgs/msg/{kind}", {"header": header, **body}))
    return messages


def _built(types, kind, values):
    def field(name, node, detail):
        if node == Nodetype.NAME:
            return _built(types, detail, values.get(name, {}))
        if node == Nodetype.BASE:
            return values.get(name, "" if detail[0] == "string" else 0)
        if detail[0][0] == Nodetype.NAME:
            return [_built(types, detail[0][1], one) for one in values.get(name, ())]
        return values.get(name, np.zeros(detail[1]))

    return types.types[kind](
        **{name: field(name, *described) for name, described in types.fielddefs[kind][1]}
    )


def write_bag(path, messages, recorder_offset_s=5000.0):
    """ROS 1 if it ends in .bag, and else a ROS 2 folder, in MCAP if its name says so."""
    is_first = path.suffix == ".bag"
    types = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg(STATES, "gazebo_msgs/msg/ModelStates"))
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    storage = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    writer = rosbag1.Writer(path) if is_first else rosbag2.Writer(path, version=8, storage_plugin=storage)
    serialise, connections = types.serialize_ros1 if is_first else types.serialize_cdr, {}
    with writer:
        for time_s, topic, kind, values in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            data = serialise(_built(types, kind, values), kind)
            writer.write(connections[topic], int((time_s + recorder_offset_s) * 1e9), data)
    return path
