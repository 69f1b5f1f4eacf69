"""Does mine-lidar find an excavator that the simulator did not draw? Put a CAD model in its pits.

    pip install yourdfpy pycollada
    python benchmarks/unseen_shape.py EXCAVATOR.urdf SCALE

The URDF's first four moving joints must be slew, boom, arm and bucket.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import yourdfpy

import pitsight
from pitsight.geometry.boxes import enclosing_box, inside, iou_matrix
from pitsight.geometry.transforms import heading, pose
from pitsight.lidar.dataset import MIN_SCORED_POINTS
from pitsight_capture.lidar import scan
from pitsight_capture.meshes import Mesh
from pitsight_capture.mine import world
from pitsight_capture.mine.settings import mine_settings

SITES, RUNS = 6, 15


def working_poses(path: Path, scale: float, rng: np.random.Generator) -> list[Mesh]:
    """Each faces +x and stands on z = 0, with its bucket above the ground."""

    def find(fname: str) -> str:
        return str(next(path.parent.parent.rglob(Path(fname).name)))

    robot = yourdfpy.URDF.load(str(path), filename_handler=find)
    limits = np.array([(joint.limit.lower, joint.limit.upper) for joint in robot.actuated_joints[1:4]])
    meshes: list[Mesh] = []
    while len(meshes) < 30:
        slew = rng.uniform(-np.pi, np.pi)
        robot.update_cfg(dict(zip(robot.actuated_joint_names, [slew, *rng.uniform(*limits.T)], strict=False)))
        solid = robot.scene.to_mesh()
        mesh = Mesh(np.array(solid.vertices), np.array(solid.faces)).scaled(scale).moved(pose(yaw=-slew))
        if mesh.vertices[:, 2].min() > -0.3:
            meshes.append(mesh)
    return meshes


def main(path: Path, scale: float) -> None:
    rng, model = np.random.default_rng(0), pitsight.load_model("mine-lidar")
    shapes, settings = working_poses(path, scale, rng), mine_settings({"preset": "paper", "seed": 7004})
    overlaps, false_boxes = [], 0
    for site in range(SITES):
        stage = world.stage(settings, site, [1] * RUNS)
        for take in stage.takes:
            actors = [replace(actor, parts=[shapes[rng.integers(len(shapes))]]) for actor in take.actors]
            points, _ = next(scan(settings.lidar, stage.scenery, replace(take, actors=actors), rng))
            placed = [
                np.linalg.inv(take.world_from_sensor[0]) @ actor.world_from_part[0, 0] for actor in actors
            ]
            truths = np.array(
                [
                    enclosing_box(a.parts[0].moved(p).vertices, heading(p))
                    for a, p in zip(actors, placed, strict=True)
                ]
            )
            found = model.detect(points).detections
            iou = iou_matrix(truths, np.array([item.box() for item in found]).reshape(-1, 7))[0]
            false_boxes += int((iou.max(axis=0) == 0).sum())
            best = (iou * [item.label == "excavator" for item in found]).max(axis=1, initial=0)
            overlaps += [
                b
                for b, box in zip(best, truths, strict=True)
                if inside(points, box).sum() >= MIN_SCORED_POINTS
            ]
    print(f"Median size {np.median([np.ptp(shape.vertices, axis=0) for shape in shapes], axis=0).round(1)} m")
    print(f"{len(overlaps)} excavators in {SITES * RUNS} frames; {false_boxes} boxes on nothing")
    for limit in (0.25, 0.5, 0.7):
        print(f"Found at a bird's-eye IoU of {limit}: {np.mean(np.array(overlaps) >= limit):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
