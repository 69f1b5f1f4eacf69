"""A user's terrain and machine, in the formats that they come in."""

import laspy
import numpy as np
import tifffile
import trimesh

from pitsight_capture.meshes import grid_triangles

CORNER = np.array([712_000.0, 7_481_000.0, 540.0])
DIGGER = """<robot name="digger">
  <link name="tracks"><visual><origin xyz="0 0 0.4"/>
  <geometry><box size="3.6 2.5 0.8"/></geometry></visual></link>
  <link name="house"><visual><geometry>
  <mesh filename="package://digger/meshes/house.stl" scale="0.001 0.001 0.001"/>
  </geometry></visual></link>
  <link name="boom"><visual><origin xyz="2 0 0"/><geometry><box size="4 0.4 0.4"/></geometry></visual></link>
  <link name="arm"><collision><origin xyz="1.5 0 0" rpy="0 1.5708 0"/>
  <geometry><cylinder radius="0.2" length="3"/></geometry></collision></link>
  <joint name="slew" type="continuous"><parent link="tracks"/><child link="house"/>
  <origin xyz="0 0 1.8"/><axis xyz="0 0 1"/></joint>
  <joint name="lift" type="revolute"><parent link="house"/><child link="boom"/><origin xyz="1 0 0"/>
  <axis xyz="0 1 0"/><limit lower="-1" upper="0.5" effort="1" velocity="1"/></joint>
  <joint name="crowd" type="revolute"><parent link="boom"/><child link="arm"/><origin xyz="4 0 0"/>
  <axis xyz="0 1 0"/><limit lower="0.3" upper="2" effort="1" velocity="1"/></joint>
</robot>"""


def height(x, y):
    """A floor that rises to the north, with a bench of 6 m in the east."""
    return 0.02 * y + 6 * np.clip((x - 90) / 4, 0, 1)


def _grid():
    x, y = np.mgrid[0:141.0, 0:101.0]
    return np.stack([x, y, height(x, y)], axis=-1)


def write_terrain(path):
    grid = _grid()
    points = grid.reshape(-1, 3)
    if path.suffix.lower() == ".tif":
        heights = (grid[..., 2].T[::-1] + CORNER[2]).astype(np.float32)
        heights[50, 20] = -9999
        keys = [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32750]
        tags = [(33550, "d", 3, (1, 1, 0)), (34735, "H", len(keys), keys), (42113, "s", 0, "-9999")]
        tifffile.imwrite(path, heights, extratags=tags, compression="lzw")
    elif path.suffix.lower() in (".las", ".laz"):
        survey, trees = laspy.create(point_format=6), points[::7] + np.array([0, 0, 9])
        survey.header.offsets = CORNER
        survey.x, survey.y, survey.z = (np.concatenate([points, trees]) + CORNER).T
        survey.classification = np.repeat([2, 5], [len(points), len(trees)])
        survey.write(path)
    else:
        y_up = path.suffix.lower() == ".glb"
        trimesh.Trimesh(
            points[:, [0, 2, 1]] * (1, 1, -1) if y_up else points + CORNER, grid_triangles(141, 101)
        ).export(path)
    return path


def write_digger(folder):
    for part in ("urdf", "meshes"):
        (folder / "digger" / part).mkdir(parents=True)
    trimesh.creation.box((3000, 2400, 1800)).export(folder / "digger" / "meshes" / "house.stl")
    (folder / "digger" / "urdf" / "digger.urdf").write_text(DIGGER)
    return folder / "digger" / "urdf" / "digger.urdf"
