"""One moment of a take, seen by a camera."""

from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Array, Floats, Ints, compiled
from pitsight.geometry.transforms import transform
from pitsight_capture.camera import textures
from pitsight_capture.camera.scene import Piece, Scene
from pitsight_capture.camera.shading import Shot
from pitsight_capture.camera.shadows import Shadows, cast_shadows
from pitsight_capture.camera.sky import Sky
from pitsight_capture.camera.smoothing import picture_of_solids, smooth_picture
from pitsight_capture.camera.view import NEAREST_M, View
from pitsight_capture.camera.water import Water
from pitsight_capture.meshes import Mesh
from pitsight_capture.paint import Finish
from pitsight_capture.staging import Actor, Take

MOST_LAMPS = 8
SILHOUETTE_RAYS = 200
"""Across an object's whole outline, at most."""
BEYOND_FRAME = 1.5
"""An outline is followed this many frames' widths past each edge."""


@dataclass(frozen=True)
class Rendering:
    radiance: Floats
    """(H, W, 3), linear RGB."""
    depth_m: Floats
    """Along the camera's axis, through each pixel's middle; infinite for the sky."""
    instances: Array
    """uint8: 0, or 1 + the index of the actor at the pixel's middle."""
    whole_pixels: dict[int, float]
    """For each instance in view, how many it would have with nothing before it and no edge to the frame."""


@dataclass
class Renderer:
    """For one site."""

    scenery: Mesh
    atlas: Floats = field(default_factory=textures.atlas)

    def __post_init__(self) -> None:
        self._scene = Scene(self.scenery)

    def stage(self, take: Take, frame: int, sky: Sky) -> None:
        """Set the moment that `render` shows."""
        self._take, self._frame, self._sky = take, frame, sky
        cast = [*enumerate(take.actors, 1), *([(0, take.carrier)] if take.carrier else [])]
        pieces = [
            Piece(part, world_from_part, owner, actor.livery)
            for owner, actor in cast
            for part, world_from_part in zip(actor.parts, actor.world_from_part[frame], strict=True)
        ]
        pieces.append(Piece(take.props, np.eye(4)))
        solids = len(pieces) + 1
        if take.sea:
            pieces.append(
                Piece(take.sea.mesh(take.world_from_mount[frame, :3, 3], take.times_s[frame]), np.eye(4))
            )
        self._scene.place(pieces)
        self._solid, self._all = (
            np.concatenate(self._scene.clusters[:solids]),
            np.concatenate(self._scene.clusters),
        )

    def render(self, world_from_camera: Floats, focal_px: float, width: int, height: int) -> Rendering:
        scene, sky, sea = self._scene, self._sky, self._take.sea
        corners, view = scene.triangles.corners, View.pinhole(world_from_camera, focal_px, width, height)
        # Rays go through the middles of the pixels, and of their edges, and through their corners.
        fine = view.window(-0.5, -0.5, 0.5, 2 * width + 1, 2 * height + 1)
        nearness, hits = fine.cast(corners, self._all)
        shadows = cast_shadows(sky, fine, nearness, corners, self._solid, min(max(width * 3 // 4, 256), 1400))
        water = Water(
            sea.colour if sea else (0.0, 0.0, 0.0),
            sea.ripple if sea else 0.0,
            sky.cloud_offset + 0.8 * float(self._take.times_s[self._frame]),
            self._wakes(view),
            np.zeros((1, 2, 4), np.float32),
        )
        lamps = self._lamps(view)
        if sea:
            mirror = view.window(0.5, 0.5, 2, width // 2, height // 2).mirrored()
            seen = mirror.cast(corners, self._solid)
            water = water._replace(
                reflection=picture_of_solids(self._shot(mirror, focal_px / 2, shadows, water, lamps, *seen))
            )
        radiance = smooth_picture(self._shot(fine, focal_px, shadows, water, lamps, nearness, hits))
        depth_m, instances, is_seen = _at_pixels(nearness, hits, scene.triangles.piece, scene.owners)
        whole = {
            int(owner): self._whole_pixels(view, int(owner)) for owner in np.flatnonzero(is_seen) if owner
        }
        return Rendering(radiance, depth_m, instances, whole)

    def _shot(
        self,
        view: View,
        focal_px: float,
        shadows: Shadows,
        water: Water,
        lamps: Floats,
        nearness: Floats,
        hits: Ints,
    ) -> Shot:
        x, y, z = map(float, view.origin)
        dust = view.sees(self._take.dust * (1, 1, 1, 1.3, 1)) / (1, 1, 1, 1.3, 1)
        return Shot(
            self._scene.triangles, self.atlas, self._sky, shadows, water, lamps, dust,
            (x, y, z), view.ray_from_grid, 1 / focal_px, nearness, hits,
        )  # fmt: skip

    def _wakes(self, view: View) -> Floats:
        rows = [
            (
                *world_from_hull[:2, 3],
                *world_from_hull[:2, 0],
                *actor.parts[0].vertices.max(axis=0)[:2],
                actor.wake,
            )
            for actor in self._take.actors
            if actor.wake
            for world_from_hull in [actor.world_from_part[self._frame, 0]]
        ]
        wakes = np.array(rows, np.float64).reshape(-1, 7)
        reaches = wakes[:, 4] + 14 * wakes[:, 5]
        spheres = np.column_stack([wakes[:, :2], np.zeros(len(wakes)), reaches, wakes])
        return np.ascontiguousarray(view.sees(spheres)[:, 4:])

    def _lamps(self, view: View) -> Floats:
        """After dark: the camera's own lamp, and one over each of the nearest actors that carry lamps."""
        if self._sky.lamplight < 0.2:
            return np.empty((0, 4))
        lamps = np.array([lamp for actor in self._take.actors for lamp in self._lamp(actor)]).reshape(-1, 5)
        lamps = view.sees(lamps)
        nearest = np.argsort(np.linalg.norm(lamps[:, :3] - view.origin, axis=1))[:MOST_LAMPS]
        return np.vstack(
            [
                (*view.origin + np.array([0, 0, 1]), 25.0 if self._take.sea else 260.0),
                lamps[nearest][:, [0, 1, 2, 4]],
            ]
        )

    def _lamp(self, actor: Actor) -> list[tuple[float, ...]]:
        body = actor.parts[0]
        bulbs = body.vertices[body.triangles[body.paints >> 24 == Finish.LAMP, 0]]
        if not len(bulbs):
            return []
        size = float(np.ptp(body.vertices, axis=0).max())
        above = transform(
            actor.world_from_part[self._frame, 0], bulbs[bulbs[:, 2].argmax()] + (0, 0, 0.1 * size)
        )
        return [(*above, 2 * size, 0.06 * size**2)]

    def _whole_pixels(self, view: View, owner: int) -> float:
        scene = self._scene
        clusters = np.concatenate(
            [own for own, its in zip(scene.clusters, scene.owners, strict=True) if its == owner]
        )
        corners = scene.triangles.corners[int(clusters[0, 4]) : int(clusters[-1, 5])].reshape(-1, 3)
        grid = view.grid_from_world[:, :3] @ corners.T + view.grid_from_world[:, 3:]
        pixels, size = grid[:2] / np.maximum(grid[2], NEAREST_M), np.array([view.width, view.height])
        margin = BEYOND_FRAME * view.width
        low, high = np.floor(pixels.min(axis=1).clip(-margin)), np.minimum(pixels.max(axis=1), size + margin)
        step = max(float(np.ceil(np.sqrt(np.prod(high - low + 1)) / SILHOUETTE_RAYS)), 1.0)
        columns, rows = ((high - low) // step + 1).astype(int)
        window = view.window(low[0], low[1], step, columns, rows)
        nearness, surface = window.cast(scene.triangles.corners, clusters)[0], np.zeros(1)
        if self._take.sea:
            a, b, c = window.water_nearness()
            surface = np.maximum(a * np.arange(columns) + b * np.arange(rows)[:, None] + c, 0)
        return float(np.count_nonzero(nearness > surface) * step**2)


@compiled
def _at_pixels(nearness: Floats, hits: Ints, pieces: Ints, owners: Array) -> tuple[Floats, Array, Array]:
    shape = hits.shape[0] // 2, hits.shape[1] // 2
    depth, instances, is_seen = (
        np.empty(shape, np.float32),
        np.empty(shape, np.uint8),
        np.zeros(256, np.bool_),
    )
    for y in range(shape[0]):
        for x in range(shape[1]):
            hit = hits[2 * y + 1, 2 * x + 1]
            depth[y, x] = 1 / nearness[2 * y + 1, 2 * x + 1]
            instances[y, x] = owners[pieces[hit]] if hit >= 0 else 0
            is_seen[instances[y, x]] = True
    return depth, instances, is_seen
