"""What a shape predictor tells its user."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.items import Record
from pitsight.shape.measures import NAMES, POWERS, Measures
from pitsight.shape.questions import Question

Interval = tuple[float, float]
Verdict = Literal["no", "maybe", "yes"]
VERDICTS: tuple[Verdict, ...] = ("no", "maybe", "yes")
HEADLINES = {"no": "Fits", "maybe": "MAY BE OVERSIZE", "yes": "OVERSIZE"}
UNITS = {"volume": "m³", "length": "m", "breadth": "m", "thickness": "m", "area": "m²", "mass": "kg"}
COVERAGE = 0.9
NEEDS_SCALE = (
    "give the metres per pixel, the range and the focal length, or for several posed pictures the "
    "metres per unit"
)


@dataclass(frozen=True)
class Estimate:
    values: Floats
    """(3, measures): the estimates, and the lower and upper ends of their intervals, in one unit."""
    unit: str
    metres: float | None
    """The length of that unit, if it is known."""
    notes: list[str]
    is_whole: bool = True
    """False if a part of the rock is out of the picture."""

    def widened(self, size_error: float) -> Floats:
        """By an independent error in the logarithm of every length."""
        middle, ends = self.values[0], self.values[1:]
        scales = POWERS > 0
        reaches = np.hypot(np.log(ends[:, scales] / middle[scales]), POWERS[scales] * size_error)
        wide = self.values.copy()
        wide[1:, scales] = middle[scales] * np.exp(reaches * [[-1], [1]])
        return wide


class Limit(Record):
    measure: str
    limit: float
    excess: float
    """Below 0 if it fits."""
    excess_interval: Interval
    exceeded: Verdict

    def sentence(self) -> str:
        return (
            f"{HEADLINES[self.exceeded]}: the limit on its {self.measure} is {self.limit:g} "
            f"{UNITS[self.measure]}."
        )


class Unscaled(Record):
    unit: str
    measures: Measures
    lowest: Measures
    highest: Measures


class RockAnswer(Record):
    """Each interval is to hold the truth nine times in ten. Without a scale, every metric figure is None."""

    source: str | None = None
    model: str
    pictures: int = 1
    outline: str
    """How the rock was cut out: by a mask, a plain backdrop, a box, or automatically."""
    box: tuple[float, float, float, float]
    """Round the rock that was measured, in the first picture."""
    volume_m3: float | None = None
    volume_interval_m3: Interval | None = None
    extent_m: tuple[float, float, float] | None = None
    """Length, breadth and thickness."""
    length_interval_m: Interval | None = None
    breadth_interval_m: Interval | None = None
    thickness_interval_m: Interval | None = None
    area_m2: float | None = None
    area_interval_m2: Interval | None = None
    roughness: float
    roughness_interval: Interval
    mass_kg: float | None = None
    mass_interval_kg: Interval | None = None
    oversize: Verdict | None = None
    """The worst of the limits. It is `no` only if every interval lies within its limit."""
    limits: list[Limit] = []
    unscaled: Unscaled | None = None
    """Given only without a scale."""
    notes: list[str] = []
    files: list[str] = []
    """Of its mesh, if one was made."""
    mesh_origin: tuple[float, float, float] | None = None
    """In the world of the poses and the unit of the mesh, whose files cannot hold survey coordinates."""

    def table(self) -> list[list[str | float]]:
        """Rows of a measure with its unit, its estimate and its interval, to three digits."""
        rows: dict[str, Any] = {}
        if self.unscaled:
            ends = self.unscaled.measures, self.unscaled.lowest, self.unscaled.highest
            for name, power in zip(NAMES[:-1], POWERS, strict=False):
                rows[f"{name} ({self.unscaled.unit}{('', '²', '³')[power - 1]})"] = [
                    getattr(one, name) for one in ends
                ]
        for name, unit in UNITS.items():
            key = unit.replace("³", "3").replace("²", "2")
            if interval := getattr(self, f"{name}_interval_{key}"):
                value = (
                    (self.extent_m or ())[NAMES.index(name) - 1]
                    if unit == "m"
                    else getattr(self, f"{name}_{key}")
                )
                rows[f"{name} ({unit})"] = [value, *interval]
        rows["roughness"] = [self.roughness, *self.roughness_interval]
        return [
            [name, *(int(one) if one >= 100 else one for one in _rounded(np.array(values), 3))]
            for name, values in rows.items()
        ]

    @classmethod
    def of(cls, estimate: Estimate, question: Question, **facts: object) -> Self:
        values = estimate.widened(np.log1p(question.scale_error))
        fields = {
            **facts,
            "notes": estimate.notes,
            "roughness": _rounded(values[0, -1]),
            "roughness_interval": _rounded(values[1:, -1]),
        }
        if estimate.metres is None:
            if question.limits:
                raise InputError(f"A limit cannot be checked without a scale; {NEEDS_SCALE}.")
            middle, lowest, highest = (Measures.of(np.array(_rounded(row))) for row in values)
            return cls.model_validate(
                {
                    **fields,
                    "unscaled": Unscaled(unit=estimate.unit, measures=middle, lowest=lowest, highest=highest),
                    "notes": [f"There is no scale, and so no metric figure; {NEEDS_SCALE}.", *estimate.notes],
                }
            )
        metric = values * estimate.metres**POWERS
        named = dict(zip(NAMES, metric.T, strict=True))
        if question.density_kg_m3:
            named["mass"] = named["volume"] * question.density_kg_m3
        for name, unit in (("volume", "m3"), ("area", "m2"), ("mass", "kg")):
            if name in named:
                fields[f"{name}_{unit}"], *fields[f"{name}_interval_{unit}"] = _rounded(named[name])
        limits = [
            _checked(name, named[name], limit, estimate.is_whole)
            for name, limit in sorted(question.limits.items())
        ]
        return cls.model_validate(
            {
                **fields,
                "extent_m": _rounded(metric[0, 1:4]),
                **{f"{name}_interval_m": _rounded(named[name][1:]) for name in NAMES[1:4]},
                "oversize": max((one.exceeded for one in limits), key=VERDICTS.index, default=None),
                "limits": limits,
            }
        )


def _checked(measure: str, values: Floats, limit: float, is_whole: bool) -> Limit:
    excess, low, high = _rounded(values - limit)
    exceeded: Verdict = "yes" if low > 0 else "no" if high <= 0 and is_whole else "maybe"
    return Limit(measure=measure, limit=limit, excess=excess, excess_interval=(low, high), exceeded=exceeded)


def _rounded(values: Floats, digits: int = 5) -> Any:
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values).tolist()
