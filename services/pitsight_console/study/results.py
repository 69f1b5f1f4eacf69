"""A study's figures, and the table and plot that show them."""

import csv
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight.items import Record
from pitsight.palette import class_hex
from pitsight_console.study.pooling import pooled_lines

PUBLISHED = "published, on other data"
METRICS = {"bev_ap": "BEV", "ap_3d": "3D"}
CAMERA_METRICS = {"precision": "precision", "recall": "recall", "ap50": "mAP@.5"}
DIGITS = {"PSNR": 2, "SSIM": 3, "LPIPS": 3}


class Run(Record):
    variant: str
    seed: int
    evaluation: Evaluation


class Correlation(Record):
    between: tuple[str, str]
    variants: int
    spearman: float | None
    """None where either side ranks all variants alike, or there are under three."""


class Study(Record):
    name: str
    runs: list[Run]
    published: dict[str, float]
    folder: Path
    folded: str | None = None
    """The dataset that was cross-validated."""
    figure: str | None = None
    """What stands in for the score in the plot and the ranks."""

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(run.variant for run in self.runs))

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(run.evaluation.dataset for run in self.runs))

    def scores(self, variant: str, test: str) -> Floats:
        """One for each seed."""
        own = self._evaluations(variant, test)
        if self.figure and any(self.figure not in self._figures(one) for one in own):
            known = ", ".join(self._figures(own[0]))
            raise InputError(
                f"There is no figure '{self.figure[:80]}'; choose from {known}, and run it again."
            )
        return np.array([self._figures(one)[self.figure] if self.figure else one.score for one in own])

    def correlations(self) -> list[Correlation]:
        means = {
            test: {name: float(self.scores(name, test).mean()) for name in self.variants}
            for test in self.tests
        }
        means |= {PUBLISHED: self.published} if self.published else {}
        found = []
        for first, second in combinations(means, 2):
            pairs = np.array([(means[first][name], score) for name, score in means[second].items()])
            can_rank = len(pairs) > 2 and np.ptp(pairs, axis=0).all()
            spearman = round(float(spearmanr(pairs).statistic), 3) if can_rank else None
            found.append(Correlation(between=(first, second), variants=len(pairs), spearman=spearman))
        return found

    def table(self) -> list[list[str]]:
        """With its header. Each figure is the mean over seeds ± their standard deviation."""
        rows = [["variant", "test set", "score", *self._figures(self.runs[0].evaluation)]]
        rows[0] += dict.fromkeys(
            key for run in self.runs for key in self._figures(run.evaluation) if key not in rows[0]
        )
        for test in self.tests:
            for variant in self.variants:
                figures = [
                    {"score": one.score, **self._figures(one)} for one in self._evaluations(variant, test)
                ]
                rows.append(
                    [
                        variant,
                        test,
                        *(
                            _spread([one[key] for one in figures if key in one], _digits(key))
                            for key in rows[0][2:]
                        ),
                    ]
                )
        return rows

    def summary(self) -> list[str]:
        seeds, iou = len({run.seed for run in self.runs}), self.runs[0].evaluation.iou
        spread = f"the mean ± the standard deviation over {seeds} {'folds' if self.folded else 'seeds'}"
        spread = spread if seeds > 1 else "that of one seed"
        boxes = f"AP at IoU {iou}, as {spread}. The score is the mean AP, for a camera over IoU 0.5 to 0.95."
        lines = [boxes if iou else f"Each figure is {spread}."]
        lines += [
            f"{run.variant} on {run.evaluation.dataset}, seed {run.seed}: {note}"
            for run in self.runs
            for note in run.evaluation.notes
        ]
        if self.folded:
            lines += pooled_lines({name: self._evaluations(name, self.folded) for name in self.variants})
        for variant, lacking in {
            run.variant: run.evaluation.not_looked_for for run in self.runs if run.evaluation.not_looked_for
        }.items():
            lines.append(f"{variant} does not look for {', '.join(lacking)}, which count as 0.")
        for one in self.correlations():
            value = "undefined" if one.spearman is None else f"{one.spearman:.2f}"
            lines.append(
                f"Rank correlation of {one.variants} variants between {' and '.join(one.between)}: {value}."
            )
        return lines

    def write(self) -> None:
        header, *rows = self.table()
        lines = [
            f"| {' | '.join(map(_as_markdown, row))} |" for row in (header, ["---"] * len(header), *rows)
        ]
        text = "\n".join([*lines, "", *(f"- {_as_markdown(line)}" for line in self.summary()), ""])
        (self.folder / "table.md").write_text(text, "utf-8")
        with (self.folder / "runs.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["variant", "seed", "model", "test set", "score", *header[3:]])
            for run in self.runs:
                one, figures = run.evaluation, self._figures(run.evaluation)
                name = f"'{run.variant}" if run.variant[0] in "=+-@" else run.variant
                table.writerow(
                    [name, run.seed, one.model, one.dataset, one.score, *map(figures.get, header[3:])]
                )
        self._plot().savefig(self.folder / "plot.png", dpi=130)

    def _evaluations(self, variant: str, test: str) -> list[Evaluation]:
        return [
            run.evaluation for run in self.runs if (run.variant, run.evaluation.dataset) == (variant, test)
        ]

    def _figures(self, evaluation: Evaluation) -> dict[str, float]:
        """By difficulty, as the mean over classes. For a camera, over all frames."""
        if evaluation.figures:
            return evaluation.figures
        if "subset" in (whole := evaluation.rows[0]):
            return {title: whole[key] for key, title in CAMERA_METRICS.items()}
        figures: dict[str, list[float]] = {}
        for key, title in METRICS.items():
            for row in evaluation.rows:
                if row.get(key) is not None and row["difficulty"] != "all":
                    figures.setdefault(f"{title} {row['difficulty']}", []).append(row[key])
        return {name: round(float(np.mean(values)), 2) for name, values in figures.items()}

    def _plot(self) -> Figure:
        figure = Figure(figsize=(8, 1.5 + 0.25 * len(self.variants) * len(self.tests)), layout="constrained")
        axes, places = figure.add_subplot(), np.arange(len(self.variants))
        for number, test in enumerate(self.tests):
            colour, shift = class_hex(number), 0.6 * ((number + 0.5) / len(self.tests) - 0.5)
            for place, variant in zip(places + shift, self.variants, strict=True):
                scores = self.scores(variant, test)
                axes.plot(scores, np.full(len(scores), place), "|-", color=colour)
                axes.plot(
                    scores.mean(),
                    place,
                    "o",
                    color=colour,
                    label=test if variant == self.variants[0] else None,
                )
        axes.set_yticks(places, self.variants, parse_math=False)
        shown = self.figure or ("Mean AP (%)" if self.runs[0].evaluation.iou else "Score")
        axes.set(xlabel=f"{shown}. A dot is the mean, and a tick one seed or fold.", title=self.name)
        axes.set_ylim(len(self.variants) - 0.5, -0.5)
        axes.grid(axis="x", alpha=0.3)
        figure.legend(title="Test set", loc="outside right upper")
        return figure


def _digits(title: str) -> int:
    return DIGITS.get(title.partition(" ")[0], 1)


def _spread(values: list[float], digits: int) -> str:
    if len(values) < 2:
        return f"{values[0]:.{digits}f}" if values else "-"
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1):.{digits}f}"


def _as_markdown(text: str) -> str:
    return "".join(f"\\{letter}" if letter in "\\|<>[]*_`" else letter for letter in text)
