import subprocess
import sys

import pytest

# In a process of its own, as a fork would inherit the test run's threads.
DRAWN = """
import itertools, torch
from pitsight_training.batches import batches

supply = batches(lambda rng: [rng.random(2), "kept"], 5, 3, torch.device("cpu"))
for (values, word), rng in itertools.islice(supply, 5):
    print(values.tolist(), word, rng.random())
"""


@pytest.mark.system
def test_workers_change_no_batch_and_no_later_draw(monkeypatch):
    drawn = []
    for workers in "02":
        monkeypatch.setenv("PITSIGHT_BATCH_WORKERS", workers)
        drawn.append(subprocess.check_output([sys.executable, "-c", DRAWN], text=True).splitlines())
    assert len(set(drawn[0])) == 5
    assert drawn[0] == drawn[1]
