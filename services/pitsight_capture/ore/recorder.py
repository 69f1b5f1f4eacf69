"""Filming rocks, one per shard."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pitsight.catalog import Catalog
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight.settings import parse
from pitsight.shape.cameras import Camera, centred_lens, fitted
from pitsight.shape.rocks import LABEL, Pose, Rock, RockFiles, View
from pitsight.shape.shots import Shot
from pitsight.store import Store
from pitsight_capture.camera import textures
from pitsight_capture.camera.filming import drawn_picture
from pitsight_capture.camera.sky import Time, Weather, random_sky
from pitsight_capture.meshes import Mesh
from pitsight_capture.ore.looks import random_look
from pitsight_capture.ore.settings import OreSettings
from pitsight_capture.ore.shapes import random_shape
from pitsight_capture.ore.studio import LENGTH, Studio
from pitsight_capture.ore.tracks import directions
from pitsight_capture.own.belongings import load_rigs
from pitsight_capture.simulate import Outline, frames_of_site, random_stream, sites_for

WEATHERS: list[Weather] = ["clear", "clear", "cloudy"]
TIMES: list[Time] = ["afternoon", "afternoon", "afternoon", "evening"]


def outline(values: Mapping[str, Any], catalog: Catalog) -> Outline:
    settings = parse(OreSettings, values)
    if not settings.meshes:
        frames, rocks = settings.frames, range(sites_for(settings.frames, settings.views))
        # The kinds decide the shapes as much as the seed does.
        family = "thing" if settings.kinds.get("generic") else "rock"
        sites = [f"{family}-{settings.seed}-{rock}" for rock in rocks]
    else:
        sites = [f"mesh-{mesh.file.sha256[:12]}" for mesh in settings.meshes]
        frames = settings.frames if "frames" in values else settings.views * len(sites)
        if len(set(sites)) < len(sites):
            raise InputError("'meshes' names one rock twice, which could put it in two splits.")
        if not len(sites) <= frames <= settings.views * len(sites):
            raise InputError(f"{len(sites)} meshes give 1 to {settings.views} frames each; set 'views'.")
    values = {**settings.model_dump(mode="json"), "frames": frames}
    return Outline(task="shape", settings=values, classes=[LABEL], frames=frames, sites=sites)


def record_site(outline: Outline, site: int, store: Store, data: str) -> None:
    settings = parse(OreSettings, outline.settings)
    stream, lenses = partial(random_stream, settings.seed, site), settings.camera
    kind, rock = _rock(settings, site, store, stream(0))
    rng, metres = stream(1), float(np.ptp(rock.vertices.T.copy(), axis=1).max()) / LENGTH
    staged = rock.scaled(1 / metres)
    weather, time = WEATHERS[rng.integers(len(WEATHERS))], TIMES[rng.integers(len(TIMES))]
    sky = random_sky(weather, time, rng, drawn_picture(store, lenses.skies, rng))
    atlas = textures.atlas(drawn_picture(store, lenses.textures, rng))
    studio = Studio(staged, random_look(kind == "generic", LENGTH, rng), atlas, sky, rng)

    rng, size = stream(2), lenses.size
    lens = centred_lens(size / 2 / np.tan(np.radians(rng.uniform(*lenses.fov_deg)) / 2), size, size)
    count = len(frames_of_site(outline.frames, len(outline.sites), site))
    track, views = lenses.tracks[site % len(lenses.tracks)], []
    for azimuth, elevation in directions(track, count, np.radians(lenses.noise_deg), rng):
        near = fitted(azimuth, elevation, staged.outline, lens, size * rng.uniform(*lenses.span))
        shot, depths = studio.film(near, size)
        camera = Camera.orbiting(azimuth, elevation, near.distance * metres, lens)
        views.append(View.of(Shot(shot.pixels, camera), depths))
    files = RockFiles(store, data)
    files.put_views(site, views)
    files.put_mesh(site, rock.vertices, rock.triangles)
    poses = [Pose.of(view.camera) for view in views]
    files.put_rock(site, Rock(group=outline.sites[site], kind=kind, poses=poses))


def _rock(settings: OreSettings, site: int, store: Store, rng: np.random.Generator) -> tuple[str, Mesh]:
    """Its kind, and its mesh in metres with the middle of its bounds at the origin."""
    if settings.meshes:
        file = settings.meshes[site].file
        return file.name, _centred(load_rigs(store, [file])[0].parts[0])
    weights = np.array(list(settings.kinds.values()))
    kind = list(settings.kinds)[rng.choice(len(weights), p=weights / weights.sum())]
    return kind, _centred(random_shape(kind, rng)).scaled(np.exp(rng.uniform(*np.log(settings.length_m))))


def _centred(mesh: Mesh) -> Mesh:
    along = mesh.vertices.T.copy()
    return mesh.moved(pose(-(along.min(axis=1) + along.max(axis=1)) / 2))
