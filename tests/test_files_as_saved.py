"""Each kind of file, saved in each way that people do and in all at once, gives the clean file's result."""

import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image

from pitsight.camera import dataset as pictures
from pitsight.errors import InputError
from pitsight.formats.clouds import read_cloud
from pitsight.lidar import dataset as clouds
from pitsight.settings import read_config
from pitsight.shape.blender import read_transforms
from pitsight_annotation.lidar.label_files import read_boxes
from pitsight_annotation.lidar.layouts import FrameFiles
from pitsight_capture.mine.settings import mine_settings
from pitsight_capture.own.sensor_files import read_sensor


@dataclass(frozen=True)
class Way:
    mark: str = ""
    line_end: str = "\n"
    indent: str = "  "
    separator: str = " "
    decimal: str = "."
    title: str = ""
    has_header: bool = False
    is_upper: bool = False
    folder: str = "plain"

    def save(self, root, name, text):
        stem, _, ending = name.rpartition(".")
        path = root / self.folder / f"{stem}.{ending.upper() if self.is_upper else ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((self.mark + text.replace("\n", self.line_end)).encode())
        return path

    def table(self, header, *rows):
        lines = [header] * self.has_header + [row.replace(".", self.decimal) for row in rows]
        return self.title + "".join(f"{self.separator.join(line.split())}\n" for line in lines)

    def yaml(self, text):
        return re.sub(r"(?<=: \d)\.(?=\d+\n)", self.decimal, text).replace("  ", self.indent)

    def json(self, values):
        return json.dumps(values, indent=self.indent) + "\n"

    def picture(self, root, name):
        path = self.save(root, name, "")
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (50, 100, 3), np.uint8)).save(path, "PNG")


WAYS = {
    "byte-order mark": Way(mark="\ufeff"),
    "CRLF": Way(line_end="\r\n"),
    "blank rows": Way(line_end="\n\n"),
    "tabs": Way(separator="\t", indent="\t"),
    "commas": Way(separator=",", has_header=True),
    "semicolons": Way(separator=";"),
    "decimal commas": Way(decimal=","),
    "header": Way(has_header=True),
    "title": Way(title="Night shift 3, east pit\n"),
    "upper case": Way(is_upper=True),
    "accents": Way(folder="Carrière [été] 2"),
    "all": Way("\ufeff", "\r\n\r\n", "\t", ";", ",", "Survey of 2026-03-01\n", True, True, "Mina São João"),
}
WAYS["all with tabs"] = replace(WAYS["all"], separator="\t")


def point_table(way, root, workspace):
    path = way.save(root, "scan.txt", way.table("//X Y Z", "1.5 -2.25 3", "40.125 5.5 -0.75"))
    return read_cloud(path).points.tolist()


def lidar_labels(way, root, workspace):
    rows = "10.5 2 1 8 3 4 0.5 truck", "-3 2.5 1 2 2 2 0 drill"
    folder = way.save(root, "labels/a.txt", way.table("x y z dx dy dz yaw class", *rows)).parents[1]
    with way.save(root, "points/a.npy", "").open("wb") as file:
        np.save(file, np.random.default_rng(0).uniform(-15, 15, (4000, 3)))
    (sample,) = clouds.samples(workspace.store, workspace.import_data(folder, root.name))
    return [(one.label, one.box) for one in sample.frame.objects]


def yolo_labels(way, root, workspace):
    way.picture(root, "images/a.png")
    way.save(root, "labels/a.txt", way.table("class x y w h", "1 0.4 0.4 0.4 0.4", "0 0.75 0.5 0.25 1"))
    return _boxes(way.save(root, "data.yaml", way.yaml("names:\n  0: boat\n  1: buoy\n")), root, workspace)


def coco_labels(way, root, workspace):
    way.picture(root, "a.png")
    values = {
        "categories": [{"id": 7, "name": "bouée"}],
        "images": [{"id": 0, "file_name": "a.png", "width": 100, "height": 50}],
        "annotations": [{"image_id": 0, "category_id": 7, "bbox": [20.5, 10, 40, 20]}],
    }
    return _boxes(way.save(root, "annotations.json", way.json(values)), root, workspace)


def _boxes(file, root, workspace):
    (sample,) = pictures.samples(workspace.store, workspace.import_data(file.parent, root.name))
    return [(one.label, one.box) for one in sample.frame.objects]


def beam_table(way, root, workspace):
    rows = "-10.5 1.5", "0.25 -1.5", "7 0.5"
    return read_sensor(way.save(root, "beams.csv", way.table("elevation azimuth", *rows)))


def elevations_alone(way, root, workspace):
    text = replace(way, has_header=True).table("elevation", "-10.5", "0.25", "7")
    return read_sensor(way.save(root, "beams.csv", text))


def ouster_metadata(way, root, workspace):
    return read_sensor(way.save(root, "os.json", way.json({"beam_altitude_angles": [10.5, -3]})))


def yaml_settings(way, root, workspace):
    text = way.yaml("clutter: 1.5\nlidar:\n  lines: 64\n  range_noise_m: 0.02\n  height_m: [1.5, 4]\n")
    return mine_settings(read_config(way.save(root, "pit.yaml", text)))


def json_settings(way, root, workspace):
    text = way.json({"clutter": 1.5, "lidar": {"range_noise_m": [1e-05, 0.02]}})
    return mine_settings(read_config(way.save(root, "pit.json", text)))


def poses(way, root, workspace):
    way.picture(root, "a.png")
    frames = [{"file_path": "./a", "transform_matrix": np.eye(4).tolist()}]
    path = way.save(root, "transforms.json", way.json({"camera_angle_x": 0.7, "frames": frames}))
    ((file,), _) = read_transforms(path)
    return file.image.is_file() and file.pose


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "read",
    [
        *(point_table, beam_table, elevations_alone, lidar_labels, yolo_labels, coco_labels),
        *(ouster_metadata, yaml_settings, json_settings, poses),
    ],
)
def test_it_gives_the_clean_files_result(read, way, tmp_path, workspace):
    clean = read(Way(), tmp_path / "clean", workspace)
    assert clean
    assert read(WAYS[way], tmp_path / "saved", workspace) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lidar:\n  height_m: 2,5\n", r"'2,5' could be one number or two; write 2\.5 or \[2, 5\]"),
        ("clutter: 1,000\n", "comma in '1,000'"),
        ("frames: 1,000\n", "comma in '1,000'"),
        ("lidar:\n  elevations_deg: [-10,5, 0,25, 7,5]\n", "write decimals with a point"),
        ("frames: !!int\n", "not valid YAML"),
        ("East pit\nframes: 3\n", "line 1, is not `key: value`; put # before a title"),
        ("frames: 3\nseed: 1\nframes: 4\n", "line 3, .* 'frames' is given twice"),
        ("lidar:\n    lines: 64\n\tcolumns: 512\n", "indents with both tabs and spaces"),
    ],
)
def test_ambiguous_settings_name_their_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        mine_settings(read_config(Way().save(tmp_path, "pit.yaml", text)))


@pytest.mark.parametrize(
    "text",
    [
        "Label,Height,Width,Length,X,Y,Z,Heading\nhaul truck,4,3,8,1.5,2,3,0",
        "x,y,z,Height (m),Width [m],length_m,yaw,class,note,id\n1.5,2,3,4,3,8,0,haul truck,parked,",
        "//X;Y;Z;H;W;L;Yaw;Class\nm;m;m;m;m;m;deg;-\nNight shift\n1,5;2;3;4;3;8;0;haul truck",
        "\tx\ty\tz\th\tw\tl\tyaw\tclass\tlevel\n0\t1.5\t2\t3\t4\t3\t8\t0\thaul truck\tunknown",
        "1,5 2 3 8 3 4 0,0 haul truck",
    ],
)
def test_lidar_labels_go_by_their_header(tmp_path, text):
    path = Way().save(tmp_path, "a.txt", text)
    (box,) = read_boxes(FrameFiles("a", path, path, None, None, None))
    assert (box.label, box.values.tolist()) == ("haul truck", [1.5, 2, 3, 8, 3, 4, 0])


@pytest.mark.parametrize(
    "text",
    [
        "azimuth;elevation\ndeg;deg\n1,5;-10,5\n-1,5;7",
        "Azimuth (deg)\tElevation (deg)\n1.5\t-10.5\n-1.5\t7",
        "# azimuth elevation\n1.5 -10.5\n-1.5 7",
        "Elevation (deg)\n-10,5\n7",
        "Elevations\n1;-10.5\n2;7",
        f"elevation_rad\n{np.radians(-10.5)}\n{np.radians(7)}",
    ],
)
def test_beams_go_by_their_header(tmp_path, text):
    assert read_sensor(Way().save(tmp_path, "a.csv", text))["elevations_deg"] == pytest.approx([-10.5, 7])


def test_yolo_labels_go_by_their_header(tmp_path, workspace):
    class Reordered(Way):
        def table(self, header, *rows):
            return "w h x y class\n0.4 0.4 0.4 0.4 1\n0.25 1 0.75 0.5 0"

    clean = yolo_labels(Way(), tmp_path / "clean", workspace)
    assert yolo_labels(Reordered(), tmp_path / "saved", workspace) == clean
