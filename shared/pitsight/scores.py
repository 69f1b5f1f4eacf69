"""The score below which a detector reports nothing."""

from pitsight.errors import InputError


def check_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"The minimum score must be between 0 and 1, not {min_score}.")
