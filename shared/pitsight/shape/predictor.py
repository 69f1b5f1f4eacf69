"""From a picture to a rock's measures and new views. Evaluation, the command line and Triton all run this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pitsight.arrays import Floats
from pitsight.camera.images import MAX_PIXELS, ImageSource
from pitsight.errors import InputError
from pitsight.items import Model, Record
from pitsight.runtime import Networks
from pitsight.settings import parse
from pitsight.shape.answers import Estimate, RockAnswer
from pitsight.shape.cameras import SPAN, Camera, fitted
from pitsight.shape.cutout import Box, Cutout, cut_out
from pitsight.shape.lifting import MAP_SIZE, Lifted
from pitsight.shape.measures import POWERS, with_ordered_extents
from pitsight.shape.questions import Question, checked_directions
from pitsight.shape.shots import SIZE, Shot
from pitsight.shape.views import Conditions, ViewSpec, sample_views
from pitsight.sources import source_name

VIEW_MARGIN_PX = 8


class ShapeSpec(Record):
    deviations: list[list[float]]
    """For the estimate and both ends of the interval: so many expected errors above each measure."""
    is_calibrated: bool
    views: ViewSpec


@dataclass(frozen=True)
class Reading:
    """One picture's rock, standing at the origin. A unit is a pixel of the framed picture."""

    cutout: Cutout
    lifted: Lifted
    estimate: Estimate
    metres: float | None
    """Per unit."""


class ShapePredictor:
    def __init__(self, model: Model, networks: Networks) -> None:
        self.model, self.spec, self._networks = model, ShapeSpec.model_validate(model.predictor), networks

    def warm_up(self) -> None:
        image = np.full((SIZE, SIZE, 3), 255, np.uint8)
        image[32:96, 32:96] = 100
        self.measure(image)
        if "denoise" in self._networks:
            self.views(image, [(20, 30)])

    def measure(
        self, image: ImageSource, *, mask: ImageSource | None = None, box: Box | None = None, **question: Any
    ) -> RockAnswer:
        """The other keywords are those of `Question`. Raises BlindError unless there is one rock."""
        asked = parse(Question, question)
        return self.answer(self.read(self.cut_out(image, mask, box), asked), asked, source_name(image))

    def views(
        self,
        image: ImageSource,
        directions_deg: Sequence[tuple[float, float]],
        *,
        mask: ImageSource | None = None,
        box: Box | None = None,
        **question: Any,
    ) -> list[Shot]:
        """From each azimuth and elevation. The picture's own azimuth is 0, and more is to its right."""
        return self.views_of(
            self.read(self.cut_out(image, mask, box), parse(Question, question)), directions_deg
        )

    def cut_out(
        self, image: ImageSource, mask: ImageSource | None, box: Box | None, most_pixels: int = MAX_PIXELS
    ) -> Cutout:
        return cut_out(image, self._networks["outline"], mask, box, most_pixels)

    def lift(self, shot: Shot) -> Lifted:
        """Of a framed shot: the mean of what is read from it and from its mirror image."""
        pixels = shot.levelled().pixels
        straight, mirrored = (
            Lifted.of(shot, one) for one in self._networks["lift"](np.stack([pixels, pixels[:, ::-1]]))
        )
        maps, logs = straight.maps + mirrored.maps[..., ::-1], straight.logs + mirrored.logs
        return Lifted(shot, maps / 2, logs / 2, (straight.errors + mirrored.errors) / 2)

    def intervals(self, lifted: Lifted) -> Floats:
        """As `Estimate.values`, in the framed shot's pixels."""
        return with_ordered_extents(lifted.measures(np.array(self.spec.deviations)))

    def read(self, cutout: Cutout, question: Question) -> Reading:
        question.require_no_poses()
        taken = question.camera(cutout.size, cutout.box)
        framed = cutout.shot(taken).framed()
        focal_px, elevation = framed.camera.focal_px, np.radians(question.elevation_deg)
        upright = Camera.orbiting(0, elevation, focal_px, framed.camera.lens)
        lifted = self.lift(Shot(framed.levelled().pixels, upright))
        # A plane across the lens's axis has one scale, and a rock off that axis is further than the plane.
        picture_px = taken.focal_px / framed.camera.world_from_camera[0, 0] / focal_px
        metres, notes = None, list(cutout.doubts)
        if question.metres_per_pixel:
            metres = question.metres_per_pixel * picture_px
        elif question.range_m:
            metres = question.range_m / (focal_px + float(lifted.maps[0, MAP_SIZE // 2, MAP_SIZE // 2]))
        if not self.spec.is_calibrated:
            notes.append("The model had too few validation rocks to calibrate its intervals.")
        exact = Estimate(self.intervals(lifted), "pixel", metres, notes, not cutout.doubts)
        values = exact.widened(cutout.size_error) * picture_px**POWERS
        return Reading(
            cutout, lifted, replace(exact, values=values, metres=metres and metres / picture_px), metres
        )

    def answer(self, reading: Reading, question: Question, source: str | None) -> RockAnswer:
        cutout = reading.cutout
        return RockAnswer.of(
            reading.estimate,
            question,
            source=source,
            model=self.model.reference,
            outline=cutout.way,
            box=cutout.box,
        )

    def views_of(self, reading: Reading, directions_deg: Sequence[tuple[float, float]]) -> list[Shot]:
        angles = np.radians(checked_directions(directions_deg))
        lifted, size = reading.lifted, self.spec.views.size
        points, lens = lifted.surface(), lifted.shot.camera.lens
        cameras = [
            fitted(azimuth, elevation, points, lens, SPAN * SIZE, VIEW_MARGIN_PX)
            for azimuth, elevation in angles
        ]
        pictures = self.generate(lifted.shot, cameras, lifted)
        colour = lifted.shot.colour()
        return [
            Shot.matted(picture, colour, camera.resized(size / SIZE))
            for picture, camera in zip(pictures, cameras, strict=True)
        ]

    def generate(self, source: Shot, cameras: Sequence[Camera], lifted: Lifted | None = None) -> Floats:
        """Pictures on white, of the model's size. The cameras are for pictures of the source's size."""
        spec = self.spec.views
        if "denoise" not in self._networks:
            raise InputError("A model pulled to a vehicle only measures; ask the server for views.")
        targets = [camera.resized(spec.size / len(source.pixels)) for camera in cameras]
        lifted = (lifted or self.lift(source.framed())) if spec.is_guided else None
        return sample_views(spec, self._networks, Conditions.of(source.resized(spec.size), targets, lifted))
