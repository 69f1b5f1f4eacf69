import base64
import json
import threading
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from mcap.reader import make_reader
from websockets.sync.server import serve

import pitsight
from pitsight.errors import InputError, UnavailableError
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Recording
from pitsight.ros.bags import open_bag
from pitsight.ros.messages import cloud_of
from tests.support import ros
from tests.support.running import free_port

TRUCK = {"frames": "truck*/base_link", "label": "haul truck", "size_m": ros.SIZE_M}
OBJECTS = {"objects": [TRUCK]}


def _assert_true_boxes(frames, times_s=None):
    for sample, time_s in zip(frames, ros.scan_times() if times_s is None else times_s, strict=True):
        (item,), truth = sample.frame.objects, ros.true_box(time_s)
        assert [*item.box[:6], wrap_angle(item.box[6] - truth[6])] == pytest.approx([*truth[:6], 0], abs=1e-3)
        assert (item.label, item.points, item.hits) == ("haul truck", 300, 300)


@pytest.fixture
def labelled(workspace, frames_of):
    def make(source, objects=OBJECTS, name="run", **options):
        workspace.import_data(source, name, objects=objects, **options)
        workspace.annotate(name)
        return frames_of(workspace, name)

    return make


@pytest.mark.parametrize("poses", ["tf", "odometry", "states"])
@pytest.mark.parametrize("name", ["run.bag", "sqlite", "mcap"])
def test_boxes_are_interpolated_at_each_scans_stamp(labelled, tmp_path, name, poses):
    sensor = {"sensor": {"frame": "mast"}} if poses == "states" else {}
    _assert_true_boxes(labelled(ros.write_bag(tmp_path / name, ros.run(poses)), OBJECTS | sensor))


def test_a_tilted_sensors_frames_are_levelled(labelled, workspace, tmp_path):
    _assert_true_boxes(labelled(ros.write_bag(tmp_path / "run.bag", ros.run(tilt=0.3))))
    assert "--pitch-deg 17.19" in workspace.get(Recording, "run").notes[-1]


def test_an_offset_moves_the_box_along_the_objects_axes(labelled, tmp_path):
    rule = {**TRUCK, "offset_m": [2, 0, -1], "yaw_deg": 90}
    sample = labelled(ros.write_bag(tmp_path / "run.bag", ros.run()), {"objects": [rule]})[0]
    box, truth = np.array(sample.frame.objects[0].box), ros.true_box(ros.scan_times()[0])
    assert box[:3] - truth[:3] == pytest.approx([2 * np.cos(truth[6]), 2 * np.sin(truth[6]), -1], abs=1e-3)
    assert wrap_angle(box[6] - truth[6]) == pytest.approx(np.pi / 2)


def test_no_pose_is_guessed_beyond_the_last_or_across_a_gap(labelled, workspace, tmp_path):
    kept = [one for one in ros.run(seconds=6) if one[1] != "/tf" or one[0] - ros.START_S in (0, 0.5, 4, 4.5)]
    _assert_true_boxes(labelled(ros.write_bag(tmp_path / "run.bag", kept)), ros.scan_times(6)[[0, 8]])
    assert "Left out 10 of 12 scans" in workspace.get(Recording, "run").notes[-1]


def test_a_model_that_gazebo_has_not_spawned_yet_is_absent(labelled, tmp_path):
    messages = ros.run("states")
    for time_s, topic, _, body in messages:
        if topic.endswith("states") and time_s < ros.START_S + 1:
            del body["name"][1], body["pose"][1]
    frames = labelled(ros.write_bag(tmp_path / "run.bag", messages), OBJECTS | {"sensor": {"frame": "mast"}})
    assert [len(sample.frame.objects) for sample in frames] == [0, 1, 1]


def test_an_odometry_topic_is_not_the_frame_of_its_name(labelled, tmp_path):
    odometry = [
        (time_s, "/truck1/base_link", *rest)
        for time_s, topic, *rest in ros.run("odometry", pose_delay_s=0.2)
        if "odom" in topic
    ]
    _assert_true_boxes(
        labelled(ros.write_bag(tmp_path / "run.bag", sorted(ros.run() + odometry, key=lambda one: one[0])))
    )


def test_a_reset_or_a_pattern_that_takes_in_parts_is_refused(workspace, tmp_path):
    twice = [*ros.run(), *((time_s + 10, *rest) for time_s, *rest in ros.run())]
    with pytest.raises(InputError, match="stamps go back"):
        workspace.import_data(ros.write_bag(tmp_path / "reset.bag", twice), "run", objects=OBJECTS)
    tray = (ros.START_S, "/tf_static", ros.TF, ros.tf(0, "truck1/base_link", "truck1/tray", np.eye(4)))
    with pytest.raises(InputError, match="'truck1/tray' is a part of 'truck1/base_link'"):
        workspace.import_data(
            ros.write_bag(tmp_path / "tray.bag", [tray, *ros.run()]),
            "run",
            objects={"objects": [{**TRUCK, "frames": "truck*"}]},
        )


def test_a_long_run_splits_into_blocks_with_gaps(labelled, tmp_path):
    frames = labelled(ros.write_bag(tmp_path / "run.bag", ros.run(seconds=40, scans_per_s=4)))
    assert {sample.frame.split for sample in frames} == {"train", "val", "test"}
    steps = [(int(b.frame.id) - int(a.frame.id), a.frame.split != b.frame.split) for a, b in pairwise(frames)]
    assert min(step for step, crosses in steps if crosses) >= 4


@pytest.mark.parametrize(
    ("made", "given", "sentence"),
    [
        (
            {"pose_delay_s": 2e7},
            {},
            r"clocks disagree.*100\.1 to 101\.6 s.*20000100\.0.*/points \(PointCloud2\)",
        ),
        (
            {},
            {"objects": [{**TRUCK, "frames": "dozer"}]},
            "No frame matches 'dozer'.*lidar, truck1/base_link, world",
        ),
        ({"poses": "states"}, {}, "'lidar' has no pose.*mast"),
        ({}, {"topic": "/velodyne"}, r"no point cloud on '/velodyne'.*/points \(PointCloud2\), /tf"),
        ({}, {"objects": [{"frames": "a", "label": "b", "size": [1, 1, 1]}]}, "'objects.size"),
    ],
)
def test_a_mistake_lists_what_the_bag_has_and_leaves_nothing(workspace, tmp_path, made, given, sentence):
    with pytest.raises(InputError, match=sentence):
        workspace.import_data(
            ros.write_bag(tmp_path / "run.bag", ros.run(**made)), "run", objects=OBJECTS | given
        )
    assert (workspace.all(Recording), workspace.store.keys("data")) == ([], [])


@pytest.mark.parametrize("name", ["run.bag", "mcap"])
def test_a_truncated_bag_is_refused(tmp_path, name):
    path = ros.write_bag(tmp_path / name, ros.run())
    file = path if path.is_file() else next(path.glob("*.mcap"))
    (tmp_path / f"CUT{file.suffix.upper()}").write_bytes(file.read_bytes()[:20_000])
    (tmp_path / f"WHOLE{file.suffix.upper()}").write_bytes(file.read_bytes())
    assert len(list(pitsight.read_bag(tmp_path / f"WHOLE{file.suffix.upper()}"))) == 4
    with pytest.raises(InputError, match="truncated, damaged or not a bag"):
        list(pitsight.read_bag(tmp_path / f"CUT{file.suffix.upper()}"))


def test_big_endian_doubles_and_short_data():
    fields = [SimpleNamespace(name=name, offset=8 * index, datatype=8) for index, name in enumerate("ZYX")]
    layout = {
        "fields": fields,
        "height": 1,
        "width": 2,
        "point_step": 24,
        "row_step": 0,
        "is_bigendian": True,
    }
    data = np.array([[3, 2, 7481234.567], [6, 5, 7481235]], ">f8").tobytes()
    assert cloud_of(SimpleNamespace(**layout, data=data)).points.tolist() == [
        [7481234.567, 2, 3],
        [7481235, 5, 6],
    ]
    with pytest.raises(InputError, match="only 47 bytes"):
        cloud_of(SimpleNamespace(**layout, data=data[:-1]))


@pytest.fixture
def rosbridge():
    """Speaks the protocol as ROS 1 does, and ends with a message that makes no sense."""

    def as_json(value):
        return base64.b64encode(value).decode()

    def talk(socket):
        messages = ros.run()
        types = {topic: kind.replace("/msg", "") for _, topic, kind, _ in messages}
        assert json.loads(socket.recv())["service"] == "/rosapi/topics"
        socket.send(
            json.dumps({"op": "service_response", "values": {"topics": [*types], "types": [*types.values()]}})
        )
        wanted = {json.loads(socket.recv())["topic"] for _ in types}
        for _, topic, _, body in (one for one in messages if one[1] in wanted):
            text = json.dumps({"op": "publish", "topic": topic, "msg": body}, default=as_json)
            socket.send(text.replace('"sec"', '"secs"').replace('"nanosec"', '"nsecs"'))
        socket.send(json.dumps({"op": "publish", "topic": "/points", "msg": {}}))

    with serve(talk, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def test_a_live_run_is_recorded_until_it_ends_or_has_enough(labelled, rosbridge):
    _assert_true_boxes(labelled(rosbridge))
    _assert_true_boxes(labelled(rosbridge, name="short", frames=2), ros.scan_times()[:2])


def test_a_bridge_that_is_not_there(workspace):
    with pytest.raises(UnavailableError, match="Cannot connect to the rosbridge"):
        workspace.import_data(f"ws://127.0.0.1:{free_port()}", "run")


def test_an_exported_recording_is_a_valid_mcap_that_imports_again(labelled, workspace, tmp_path):
    labelled(ros.write_bag(tmp_path / "run.bag", ros.run(tilt=0.2)))
    workspace.export("run", tmp_path / "out", format="mcap")
    with (tmp_path / "out" / "run.mcap").open("rb") as file:
        summary = make_reader(file, validate_crcs=True).get_summary()
    assert {
        channel.topic: summary.schemas[channel.schema_id].name for channel in summary.channels.values()
    } == {
        "/tf": ros.TF,
        "/points": ros.CLOUD,
        "/objects": "visualization_msgs/msg/MarkerArray",
    }
    _assert_true_boxes(
        labelled(tmp_path / "out" / "run.mcap", {"objects": [{**TRUCK, "frames": "haul*"}]}, "again")
    )


def test_detect_takes_a_bag_and_writes_its_boxes_as_markers(cli, tmp_path, busy_cloud):
    points = busy_cloud[: len(busy_cloud) // 2 * 2]
    bag = ros.write_bag(
        tmp_path / "run.bag", [(t, "/os", ros.CLOUD, ros.cloud_message(t, points)) for t in (7.5, 8.0)]
    )
    status, out, _ = cli(
        "detect", bag, "--json", "--mcap", tmp_path / "seen.mcap", "--plot", tmp_path / "seen.png"
    )
    answers, expected = list(map(json.loads, out.splitlines())), pitsight.detect(points)
    assert (status, [(one["scan"], one["stamp_s"]) for one in answers]) == (0, [(0, 7.5), (1, 8.0)])
    assert answers[1]["detections"] == expected.model_dump(mode="json")["detections"]
    with open_bag(tmp_path / "seen.mcap") as written:
        markers = next(written.messages(["/detections"])).body.markers
    cubes = [(one.pose.position.x, one.scale.x) for one in markers if one.type == 1]
    assert cubes == [(found.center[0], found.size[0]) for found in expected.detections]


def test_the_pit_bag_gives_its_true_boxes(labelled, outside_samples):
    folder = outside_samples / "pit-bag"
    for sample in labelled(folder / "pit.bag", folder / "objects.yaml"):
        errors = sample.frame.boxes() - np.loadtxt(
            folder / "expected" / f"{sample.frame.id}.txt", usecols=range(7)
        )
        assert abs(errors).max() < 0.002


def test_real_bags(outside_samples):
    counts = [len(scan.cloud.points) for scan in pitsight.read_bag(outside_samples / "bags" / "luminar.bag")]
    assert counts == [35_707, 36_055, 36_267, 36_457, 36_336]
    with pytest.raises(InputError, match=r"no point cloud; its topics are /amcl_pose.*/tf_static"):
        next(pitsight.read_bag(outside_samples / "bags" / "tf-only.mcap"))
