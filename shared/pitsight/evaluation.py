"""What scoring a model on a dataset gives, for any task."""

from typing import Any

from pitsight.items import Record

REPORT_FILE = "report.html"


class Evaluation(Record):
    model: str
    dataset: str
    split: str
    frames: int
    seen_frames: int
    """Frames left out because the model, or its rival, was trained or tuned on their site."""
    iou: float
    threshold: float
    score: float
    """The one figure by which versions are compared, in per cent. Higher is better."""
    class_scores: dict[str, float] = {}
    """The same figure for each class of boxes."""
    risks: dict[str, float | None] = {}
    """Error rates, in per cent, that no gain in score makes up for. None where the frames cannot show one."""
    not_looked_for: list[str] = []
    """Classes that the model lacks. They count as 0, so that losing one cannot raise the score."""
    rows: list[dict[str, Any]]
    """The table, with the same keys in every row."""
    figures: dict[str, float] = {}
    """The headline figures by their titles, for a task that has no boxes."""
    details: list[dict[str, Any]] = []
    """A second table."""
    notes: list[str] = []
    tallies: dict[str, tuple[int, int, int]] = {}
    """For each group that a cross-validated model was scored on: its right boxes, wrong boxes and objects."""
    report: str
    """The HTML report's key in the store, or its path once a workspace has handed it out."""
