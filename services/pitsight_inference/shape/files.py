"""What a user gets of a rock: its mesh twice, its views, and a page to turn it in."""

import base64
from collections.abc import Sequence

import cv2
import jinja2
import numpy as np
import trimesh
from plotly.io import to_html

from pitsight.arrays import Array
from pitsight.camera.images import to_png
from pitsight.geometry.transforms import pose
from pitsight.shape.answers import RockAnswer
from pitsight.shape.blender import posed_files
from pitsight.shape.shots import SIZE, Shot

SHEET_COLUMNS, MOST_ON_SHEET = 5, 50


def rock_files(
    mesh: trimesh.Trimesh, shots: Sequence[Shot], metres: float | None, answer: RockAnswer, title: str
) -> dict[str, bytes]:
    """By their names. The mesh has z up, and is in metres if the cameras' unit is known."""
    sheet = to_png(_sheet(shots[:MOST_ON_SHEET], is_generated=answer.pictures == 1))
    return {
        "rock.html": _page(mesh, sheet, answer, title, "m" if metres else "no unit").encode(),
        "rock.glb": _as_gltf(mesh).export(file_type="glb", include_normals=True),
        "rock.ply": mesh.export(file_type="ply", vertex_normal=False),
        "views.png": sheet,
        "measures.json": answer.model_dump_json(indent=1, exclude={"source", "files"}).encode(),
        **{f"views/{name}": data for name, data in posed_files(shots, metres).items()},
    }


def _as_gltf(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """glTF has y up, and its vertices' colours in linear light."""
    turned = mesh.copy().apply_transform(pose(roll=-np.pi / 2))
    turned.visual.vertex_colors = (mesh.visual.vertex_colors[:, :3] / 255) ** 2.2
    return turned


def _sheet(shots: Sequence[Shot], is_generated: bool) -> Array:
    rows, height = -(-len(shots) // SHEET_COLUMNS), SIZE + 16
    sheet = np.full((rows * height, SHEET_COLUMNS * SIZE, 3), 255, np.uint8)
    for number, shot in enumerate(shots):
        top, left = np.multiply(divmod(number, SHEET_COLUMNS), (height, SIZE)).tolist()
        sheet[top : top + SIZE, left : left + SIZE] = np.rint(255 * shot.on_white())
        turn, rise = (round(np.degrees(angle)) for angle in (shot.camera.azimuth, shot.camera.elevation))
        caption = f"guess {turn % 360}, up {rise}" if is_generated and number else f"picture {number + 1}"
        cv2.putText(
            sheet,
            caption,
            (left + 8, top + SIZE + 8),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.38,
            (80, 90, 105),
            1,
            cv2.LINE_AA,
        )
    return sheet


def _page(mesh: trimesh.Trimesh, sheet: bytes, answer: RockAnswer, title: str, unit: str) -> str:
    (x, y, z), (i, j, k) = mesh.vertices.T.astype(np.float32), mesh.faces.T.astype(np.uint32)
    colours = [
        f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue, _ in mesh.visual.vertex_colors.tolist()
    ]
    light = {
        "ambient": 0.75,
        "diffuse": 0.45,
        "specular": 0,
        "vertexnormalsepsilon": 0,
        "facenormalsepsilon": 0,
    }
    surface = {
        "type": "mesh3d",
        "x": x,
        "y": y,
        "z": z,
        "i": i,
        "j": j,
        "k": k,
        "vertexcolor": colours,
        "lighting": light,
        "hoverinfo": "skip",
    }
    scene = {
        "aspectmode": "data",
        "camera": {"eye": {"x": 2.0, "y": 0.5, "z": 1.1}},
        **{f"{axis}axis": {"title": {"text": f"{axis} ({unit})"}} for axis in "xyz"},
    }
    layout = {"scene": scene, "margin": dict.fromkeys("lrtb", 0)}
    viewer = to_html(
        {"data": [surface], "layout": layout},
        {"displaylogo": False, "showSendToCloud": False},
        full_html=False,
        validate=False,
        default_height="70vh",
        div_id="rock",
    )
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return pages.get_template("rock.html").render(
        title=title, answer=answer, viewer=viewer, sheet=base64.b64encode(sheet).decode()
    )
