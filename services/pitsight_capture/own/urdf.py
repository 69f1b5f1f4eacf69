"""A URDF's links as meshes, and poses drawn from its joints' limits."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight_capture.meshes import Mesh, merge
from pitsight_capture.own.mesh_files import read_mesh, reading

DRAWS = 3000


def read_urdf(
    path: Path, limits: Mapping[str, tuple[float, float]], heading_link: str | None
) -> tuple[list[Mesh], Floats]:
    """Parts as they stand with every joint at 0, the heading's first, and (poses, parts, 4, 4) from there."""
    import yourdfpy

    logging.getLogger("yourdfpy").setLevel(logging.CRITICAL)
    with reading(path):
        if b"<xacro:" in b"".join(piece.rpartition(b"-->")[2] for piece in path.read_bytes().split(b"<!--")):
            raise InputError(f"{path} has xacro macros; expand it with `xacro` first.")
        robot = yourdfpy.URDF.load(str(path), load_meshes=False)
        meshes = {
            link.name: merge(_mesh(one, path) for one in link.visuals or link.collisions)
            for link in robot.robot.links
        }
    links = [name for name, mesh in meshes.items() if len(mesh.triangles)]
    if not links:
        raise InputError(f"No link of {path} has a shape.")
    for what, given, known in (
        ("joint", limits, robot.actuated_joint_names),
        ("link", [heading_link], [*links, None]),
    ):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"{path} has no {what} '{unknown[0]}'; it has {', '.join(filter(None, known))}.")

    def posed(values: Floats) -> Floats:
        if len(values):
            robot.update_cfg(dict(zip(robot.actuated_joint_names, values, strict=True)))
        return np.array([robot.get_transform(link) for link in links])

    spans = np.array([limits.get(joint.name) or _span(joint) for joint in robot.actuated_joints]).reshape(
        -1, 2
    )
    posed(np.zeros(len(spans)))
    first = heading_link or _slewing_link(robot, links)
    links.sort(key=lambda link: link != first)
    at_rest = posed(np.zeros(len(spans)))
    draws = np.random.default_rng(0).uniform(
        spans[:, 0], spans[:, 1], (DRAWS if np.ptp(spans, axis=1).any() else 1, len(spans))
    )
    parts = [meshes[link].moved(matrix) for link, matrix in zip(links, at_rest, strict=True)]
    return parts, np.array(list(map(posed, draws))) @ np.linalg.inv(at_rest)


def _span(joint: Any) -> tuple[float, float]:
    if joint.type == "continuous":
        return -np.pi, np.pi
    return (joint.limit.lower or 0.0, joint.limit.upper or 0.0) if joint.limit else (0.0, 0.0)


def _slewing_link(robot: Any, links: list[str]) -> str:
    """An excavator heads along its boom: what turns far about the vertical decides, or else the base."""
    below = {joint.child: joint for joint in robot.robot.joints}

    def joints_above(link: str) -> list[Any]:
        return [below[link], *joints_above(below[link].parent)] if link in below else []

    def slews(joint: Any) -> bool:
        if joint.type not in ("continuous", "revolute") or np.ptp(_span(joint)) < np.pi:
            return False
        axis = robot.get_transform(joint.child)[:3, :3] @ joint.axis
        return bool(abs(axis[2]) > 0.9 * np.linalg.norm(axis))

    moving = {link: [joint for joint in joints_above(link) if joint.type != "fixed"] for link in links}
    # A slew ring carries further joints, which a spinning beacon or a castor does not.
    rings = [joints[-1].name for joints in moving.values() if len(joints) > 2 and slews(joints[-1])]
    houses = [link for link, joints in moving.items() if len(joints) == 1 and joints[0].name in rings]
    return houses[0] if houses else min(links, key=lambda link: len(moving[link]))


def _mesh(element: Any, urdf: Path) -> Mesh:
    from trimesh import creation

    shape = element.geometry
    if shape.mesh:
        # ROS tools ignore a mesh's own up axis.
        mesh = read_mesh(_located(shape.mesh.filename, urdf), "z")
        mesh = mesh if shape.mesh.scale is None else mesh.scaled(shape.mesh.scale)
    else:
        if shape.box:
            solid = creation.box(shape.box.size)
        elif shape.cylinder:
            solid = creation.cylinder(shape.cylinder.radius, shape.cylinder.length)
        else:
            solid = creation.icosphere(2, shape.sphere.radius)
        mesh = Mesh(np.array(solid.vertices), np.array(solid.faces))
    return mesh if element.origin is None else mesh.moved(element.origin)


def _located(name: str, urdf: Path) -> Path:
    """A package is looked for around the URDF, under its own name or any other."""
    scheme, _, rest = name.rpartition("://")
    tails = [rest, rest.partition("/")[2]] if scheme in ("package", "model") else [rest]
    for folder in urdf.resolve().parents:
        for tail in tails:
            if (folder / tail).is_file():
                return folder / tail
    raise InputError(f"{urdf} names the mesh {name}, which is in no folder above it.")
