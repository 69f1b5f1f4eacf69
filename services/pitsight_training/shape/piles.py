"""Pictures of a rock among others, pasted together from cut-outs, for the outliner to learn from."""

import cv2
import numpy as np

from pitsight.arrays import Array, Floats, compiled
from pitsight.shape.cameras import SPAN
from pitsight.shape.cutout import OUTLINE_PX
from pitsight.shape.shots import Shot, with_alpha
from pitsight_training.shape import wear

SPRITE_PX = 96
SCENES = {"pile": 0.56, "ground": 0.2, "rubble": 0.09, "several": 0.08, "nothing": 0.07}
"""The first two have one rock that the picture is of."""


def sprite(shot: Shot) -> Floats:
    """Colours with a mean of 1, then cover, then the shadow that it casts round itself."""
    pixels = shot.framed(SPRITE_PX).pixels
    cover = pixels[..., 3] / np.float32(255)
    colours = with_alpha(pixels[..., :3], pixels[..., 3])[..., :3] / pixels[cover > 0.5, :3].mean(
        axis=0
    ).clip(1)
    return np.dstack([colours, cover, cv2.GaussianBlur(cover, (0, 0), 4)]).astype(np.float32)


class Collage:
    def __init__(self, sprites: list[Floats], rng: np.random.Generator) -> None:
        self._sprites, self._rng = sprites, rng
        self._tint = rng.uniform(0.25, 0.75) * np.exp(rng.normal(0, 0.05, 3))
        self._variety, self._gloom = rng.uniform(0.02, 0.25), rng.uniform(0.1, 1.3)
        self._contrast, self._fall = rng.uniform(0.35, 1.2), rng.normal((0, 2), 2.5)
        self._canvas = np.zeros((OUTLINE_PX, OUTLINE_PX, 4), np.float32)

    def picture(self) -> tuple[Array, Floats, bool]:
        """RGB bytes, how much of each pixel the rock covers, and whether there is one rock."""
        rng = self._rng
        scene = list(SCENES)[rng.choice(len(SCENES), p=list(SCENES.values()))]
        self._ground(rng.uniform(0.1, 0.8) if scene in ("pile", "rubble") else np.exp(rng.normal(0, 0.5)))
        if scene == "pile":
            span = rng.uniform(0.45, 1.0)
            middle = 0.5 + rng.uniform(-1, 1, 2) * (0.02 + (1 - span) / 4)
            self._scatter(rng.integers(6, 30), span * rng.uniform(0.3, 0.9), rng.uniform(0.6, 1))
            for turn in rng.uniform(0, 2 * np.pi, rng.integers(2, 9)):
                self._beside(middle, span, turn, rng.uniform(0.6, 0.85))
            self._paste(middle, span, rng.uniform(0.95, 1.25), is_subject=True)
            for turn in rng.uniform(0, 2 * np.pi, rng.poisson(0.5)):
                self._beside(middle, span, turn, rng.uniform(0.85, 1))
        elif scene == "ground":
            span = rng.uniform(0.15, 1.0)
            self._scatter(rng.integers(40) * (rng.random() < 0.6), span * rng.uniform(0.08, 0.3))
            self._paste(0.5 + rng.uniform(-0.45, 0.45, 2) * (1.05 - span), span, is_subject=True)
        elif scene == "rubble":
            self._scatter(rng.integers(25, 130), rng.uniform(0.07, 0.26))
        elif scene == "several":
            self._several()
        else:
            self._things(rng.integers(14))
        image = (255 * self._canvas[..., :3]).clip(0, 255).astype(np.uint8)
        worn = wear.degraded(wear.recoloured(image, rng), 20 if scene == "pile" else 48, rng)
        return worn, self._canvas[..., 3], scene in ("pile", "ground")

    def _ground(self, brightness: float) -> None:
        rng, shape = self._rng, self._canvas.shape[:2]
        tones = sum(
            rng.uniform(0, 0.22) * cv2.resize(rng.standard_normal((cells, cells), np.float32), shape)
            for cells in (3, 9, 30, 80)
        )
        colour = brightness * self._tint * np.exp(rng.normal(0, 0.25 * rng.random() ** 2, 3))
        self._canvas[..., :3] = np.exp(rng.random() * tones)[..., None] * colour
        if rng.random() < 0.2:
            self._things(rng.integers(1, 4))

    def _things(self, count: int | np.integer) -> None:
        """Sky, steel and paint, none of which is rock."""
        for _ in range(count):
            corners = self._rng.integers(-30, OUTLINE_PX + 30, (2, 2)).tolist()
            colour = [*self._rng.uniform(0.05, 0.8) * np.exp(self._rng.normal(0, 0.25, 3)), 0.0]
            draw = cv2.rectangle if self._rng.random() < 0.5 else cv2.line
            draw(
                self._canvas,
                corners[0],
                corners[1],
                colour,
                -1 if draw is cv2.rectangle else int(self._rng.integers(1, 30)),
            )

    def _several(self) -> None:
        rng = self._rng
        columns, rows = [(2, 1), (1, 2), (2, 2), (3, 1), (3, 2), (3, 3), (3, 3), (4, 3)][rng.integers(8)]
        self._scatter(rng.integers(60) * (rng.random() < 0.5), 0.15)
        for place in np.indices((columns, rows)).reshape(2, -1).T:
            middle = (place + 0.5) / (columns, rows) + rng.normal(0, 0.025, 2)
            self._paste(middle, rng.uniform(0.7, 0.95) / max(columns, rows))

    def _scatter(self, count: int | np.integer, span: float, brightness: float = 1.0) -> None:
        for middle in self._rng.uniform(-0.1, 1.1, (count, 2)):
            self._paste(middle, span * self._rng.uniform(0.6, 1.2), brightness)

    def _beside(self, middle: Floats, span: float, turn: float, apart: float) -> None:
        own = span * self._rng.uniform(0.4, 1.1)
        self._paste(middle + apart * (span + own) / 2 * np.array([np.cos(turn), np.sin(turn)]), own)

    def _paste(self, middle: Floats, span: float, brightness: float = 1.0, is_subject: bool = False) -> None:
        rng = self._rng
        turn, stretch, (lightness, *hue) = (
            rng.uniform(-1, 1),
            rng.uniform(1, 1.5),
            rng.normal(0, self._variety, 4),
        )
        cos, sin, step = np.cos(turn), np.sin(turn), SPAN * SPRITE_PX / (span * OUTLINE_PX)
        # Cut-outs are mostly wider than high, so their height is drawn out.
        axes = step * np.array([[cos * rng.choice((-1, 1)), sin], [-sin / stretch, cos / stretch]])
        axes[1, 0] *= np.sign(axes[0, 0])
        colour = brightness * self._tint * np.exp(lightness + 0.25 * np.array(hue))
        chosen = self._sprites[rng.integers(len(self._sprites))]
        _paste(
            self._canvas,
            chosen,
            axes,
            OUTLINE_PX * middle,
            colour,
            self._contrast,
            self._gloom,
            self._fall,
            is_subject,
        )


@compiled
def _paste(
    canvas: Floats,
    sprite: Floats,
    axes: Floats,
    middle: Floats,
    colour: Floats,
    contrast: float,
    gloom: float,
    fall: Floats,
    is_subject: bool,
) -> None:
    last, reach = len(sprite) - 1, 0.75 * len(sprite) / np.hypot(axes[0, 0], axes[0, 1])
    for row in range(max(int(middle[1] - reach), 0), min(int(middle[1] + reach) + 1, len(canvas))):
        for column in range(max(int(middle[0] - reach), 0), min(int(middle[0] + reach) + 1, len(canvas))):
            x, y = column - middle[0], row - middle[1]
            u, v = axes[0, 0] * x + axes[0, 1] * y + last / 2, axes[1, 0] * x + axes[1, 1] * y + last / 2
            if not (0 <= u <= last and 0 <= v <= last):
                continue
            own = sprite[int(v + 0.5), int(u + 0.5)]
            shadow = sprite[int(min(max(v - fall[1], 0), last)), int(min(max(u - fall[0], 0), last)), 4]
            cover, kept = own[3], max(1 - gloom * shadow, 0.12)
            rim = 1 - 0.35 * gloom * (1 - shadow)
            for channel in range(3):
                rock = colour[channel] * rim * (1 + contrast * (own[channel] - 1))
                canvas[row, column, channel] = (
                    canvas[row, column, channel] * kept * (1 - cover) + rock * cover
                )
            canvas[row, column, 3] = cover if is_subject else canvas[row, column, 3] * (1 - cover)
