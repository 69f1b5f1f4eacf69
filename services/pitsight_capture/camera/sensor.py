"""From light to a picture: exposure, glare, blur, vignetting, noise and the tone curve."""

from functools import cache

import cv2
import numpy as np

from pitsight.arrays import Array, Floats, compiled
from pitsight_capture.camera.settings import CameraSettings
from pitsight_capture.camera.sky import LUMINANCE, Sky

MIDDLE_GREY, MOST_GAIN = 0.3, 2.6
WHITE, TONE_STEPS = 6.0, 1024
GRAIN = 1 << 16


def develop(radiance: Array, sky: Sky, settings: CameraSettings, rng: np.random.Generator) -> Array:
    """8-bit sRGB. Dim scenes get more gain, and so more noise."""
    height, width = radiance.shape[:2]
    small = cv2.resize(
        radiance[::2, ::2], (max(width // 8, 1), max(height // 8, 1)), interpolation=cv2.INTER_AREA
    )
    # Dark water or rock that fills the frame must not burn out a white hull.
    ceiling = 2.8 / (sky.ambient[1] + sky.sunlight[1] + 1e-6)
    gain = min(
        MIDDLE_GREY / max(float(np.sqrt(small.clip(0) @ LUMINANCE).mean()) ** 2, 1e-6), MOST_GAIN, ceiling
    )
    gain *= float(np.exp(rng.normal(0, 0.15)))
    glare = cv2.GaussianBlur(np.maximum(gain * small - 0.9, 0), (0, 0), max(width / 900, 0.6))
    if (blur := rng.uniform(*settings.blur_px)) > 0.25:
        radiance = cv2.GaussianBlur(radiance, (2 * int(1.6 * blur + 0.7) + 1,) * 2, blur)
    picture = np.empty(radiance.shape, np.uint8)
    _expose(
        radiance,
        cv2.resize(glare, (width, height)),
        (gain * rng.normal(1, 0.02, 3)).astype(np.float32),
        rng.uniform(0, 0.25),
        rng.uniform(*settings.noise) * max(gain, 1) ** 0.7,
        _grain(),
        rng.integers(0, GRAIN, (height,)),
        _tones(rng.uniform(1.0, 1.35)),
        picture,
    )
    return picture


@cache
def _grain() -> Floats:
    return np.random.default_rng(0).standard_normal(GRAIN, np.float32)


def _tones(contrast: float) -> Array:
    """Indexed by the root of the light, in which photon noise is even."""
    light = MIDDLE_GREY * (np.linspace(0, 1, TONE_STEPS) ** 2 * WHITE / MIDDLE_GREY) ** contrast
    return np.rint(255 * (light / (1 + light**2) ** 0.5) ** (1 / 2.2)).astype(np.uint8)


@compiled
def _expose(
    radiance: Array, glare: Array, gains: Floats, vignette: float, noise: float,
    grain: Floats, grain_starts: Array, tones: Array, picture: Array,
) -> None:  # fmt: skip
    height, width = picture.shape[:2]
    per_root = (TONE_STEPS - 1) / np.sqrt(WHITE)
    for y in range(height):
        for x in range(width):
            falloff = 1 - vignette * ((2 * x / width - 1) ** 2 + (2 * y / height - 1) ** 2) / 2
            for channel in range(3):
                light = radiance[y, x, channel] * gains[channel] * falloff + 0.5 * glare[y, x, channel]
                root = (
                    np.sqrt(max(light, 0.0))
                    + noise * grain[(grain_starts[y] + 3 * x + channel) & (GRAIN - 1)]
                )
                step = root * per_root + 0.5
                picture[y, x, channel] = tones[int(min(step, TONE_STEPS - 1.0)) if step > 0 else 0]
