"""How the benchmarks time a call."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


def median_ms(action: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """After one call that is not counted."""
    action(inputs[0])
    times = []
    for value in inputs:
        started = time.perf_counter()
        action(value)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)
