"""A machine from a URDF or a single mesh."""

from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from pitsight.errors import InputError
from pitsight.geometry.transforms import pose, transform
from pitsight.settings import Settings, Span
from pitsight_capture.own.mesh_files import Up, read_mesh, simplified
from pitsight_capture.own.rig import Rig
from pitsight_capture.own.urdf import read_urdf

SIZE_M = (0.3, 450.0)
DETAIL = 400
"""Features below this share of a machine's size are merged: no LiDAR resolves them."""
SLACK_SHARE = 0.02


class MachineFile(Settings):
    file: str
    scale: PositiveFloat = 1.0
    up: Up | None = None
    yaw_deg: float | None = None
    """From the file's x axis to the machine's heading."""
    joint_limits: dict[str, Span[float]] = {}
    """In the URDF's units, instead of its own."""
    heading_link: str | None = None


def read_machine(path: Path, given: MachineFile) -> Rig:
    if path.suffix.lower() in (".urdf", ".xacro", ".xml"):
        parts, poses = read_urdf(path, given.joint_limits, given.heading_link)
    else:
        parts, poses = [read_mesh(path, given.up)], np.eye(4)[None, None]
    ours = pose(yaw=-np.radians(given.yaw_deg or 0)) @ np.diag([given.scale] * 3 + [1])
    parts, poses = [part.moved(ours) for part in parts], ours @ poses @ np.linalg.inv(ours)
    size = np.ptp(np.concatenate([part.vertices for part in parts]), axis=0)
    measures = f"{path} is {' × '.join(f'{side:.3g}' for side in size)} m"
    if not SIZE_M[0] <= size.max() <= SIZE_M[1]:
        raise InputError(
            f"{measures}, which is no machine's size; set 'scale', such as 0.001 for millimetres."
        )
    if given.yaw_deg is None and size[1] > max(1.3 * size[0], size[2]):
        raise InputError(
            f"{measures}, so it does not face along x; set 'yaw_deg' to 90, −90 or, if it does, 0."
        )
    parts = [simplified(part, size.max() / DETAIL) for part in parts]
    kept = [index for index, part in enumerate(parts) if len(part.triangles)]
    parts, poses, slack = [parts[index] for index in kept], poses[:, kept], SLACK_SHARE * size.max()

    lowest = np.column_stack(
        [
            (part.outline @ poses[:, n, 2, :3].T).min(axis=0) + poses[:, n, 2, 3]
            for n, part in enumerate(parts)
        ]
    )
    # Tracks and wheels stay at one height in every pose. A bucket does not.
    steady = np.where(np.ptp(lowest, axis=0) < slack, lowest.min(axis=0), np.inf)
    ground = steady.min() if np.isfinite(steady.min()) else float(np.median(lowest.min(axis=1)))
    standing = [
        transform(poses[0, n], part.outline)
        for n, part in enumerate(parts)
        if steady[n] <= max(steady.min(), ground) + slack
    ]
    low, high = np.concatenate(standing)[:, :2].min(axis=0), np.concatenate(standing)[:, :2].max(axis=0)
    poses = poses[lowest.min(axis=1) >= ground - slack]
    if not len(poses):
        raise InputError(f"Every pose of {path} reaches into the ground; narrow its 'joint_limits'.")
    return Rig(parts, pose((*(-(low + high) / 2), -ground)) @ poses, float((high - low).max() / 2))
