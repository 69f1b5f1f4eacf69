"""From settings that name a user's files to settings that any workspace can run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pitsight.errors import InputError
from pitsight.settings import parse


def prepared(
    world: str,
    values: Mapping[str, Any],
    folder: Path,
    put: Callable[[bytes], str],
    import_scans: Callable[[Path], str],
) -> dict[str, Any]:
    """`put` stores bytes and gives their SHA-256. `import_scans` gives the name of a recording.

    The readers are imported only if a file is named, so that a bare client can simulate on a server.
    """
    ready = dict(values)

    def path_of(name: object) -> Path:
        return folder / Path(str(name)).expanduser()

    if terrain := values.get("terrain"):
        from pitsight_capture.own.terrain import terrain_bytes
        from pitsight_capture.own.terrain_files import TerrainFile, read_terrain

        given = parse(TerrainFile, _section(terrain))
        data = terrain_bytes(read_terrain(path_of(given.file), given))
        ready["terrain"] = {"name": Path(given.file).name, "sha256": put(data)}
    if machines := values.get("machines"):
        ready["machines"] = [_machine(_section(one), path_of, put) for one in _listed(machines)]
    if meshes := values.get("meshes"):
        read = _rock if world.lower() == "ore" else _machine
        ready["meshes"] = [read(_section(one), path_of, put) for one in _listed(meshes)]
    if isinstance(camera := values.get("camera"), Mapping):
        ready["camera"] = {
            key: [_picture(key, path_of(one), put) for one in _listed(value)]
            if key in ("skies", "textures")
            else value
            for key, value in camera.items()
        }
    if (lidar := _section(values.get("lidar") or {})).get("file"):
        from pitsight_capture.own.sensor_files import read_sensor

        ready["lidar"] = {**read_sensor(path_of(lidar.pop("file"))), **lidar}
    if backgrounds := values.get("backgrounds"):
        ready["backgrounds"] = [
            import_scans(path_of(one)) if path_of(one).exists() else str(one) for one in _listed(backgrounds)
        ]
    return ready


def _machine(
    given: dict[str, Any], path_of: Callable[[str], Path], put: Callable[[bytes], str]
) -> dict[str, Any]:
    from pitsight_capture.own.machine_files import MachineFile, read_machine

    own = parse(MachineFile, {key: given.pop(key) for key in MachineFile.model_fields if key in given})
    sha256 = put(read_machine(path_of(own.file), own).to_bytes())
    return {**given, "file": {"name": Path(own.file).name, "sha256": sha256}}


def _rock(
    given: dict[str, Any], path_of: Callable[[str], Path], put: Callable[[bytes], str]
) -> dict[str, Any]:
    from pitsight_capture.own.rock_files import RockFile, read_rock

    own = parse(RockFile, given)
    return {
        "file": {"name": Path(own.file).name, "sha256": put(read_rock(path_of(own.file), own).to_bytes())}
    }


def _picture(key: str, path: Path, put: Callable[[bytes], str]) -> dict[str, str]:
    from pitsight.arrays import to_npy
    from pitsight_capture.own.pictures import read_sky, read_texture

    return {
        "name": path.name,
        "sha256": put(to_npy(read_sky(path) if key == "skies" else read_texture(path))),
    }


def _section(value: object) -> dict[str, Any]:
    if not isinstance(value, str | Path | Mapping):
        raise InputError(f"Give a file's name, or `key: value` lines, in place of {str(value)[:40]}.")
    section = {**value} if isinstance(value, Mapping) else {"file": value}
    return {**section, "file": str(section["file"])} if "file" in section else section


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
