"""Long steps, with progress, a log, cancel and resume."""

import os

from pitsight.jobs.context import JobContext, Plan, Step
from pitsight.jobs.record import Job, JobRecords

__all__ = ["Job", "JobContext", "JobRecords", "Plan", "Step"]

# PyTorch's threads wait for each other by spinning, which makes a step ten times slower on a busy machine.
# It reads this as it is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
