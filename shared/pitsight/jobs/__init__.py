"""Long steps, with progress, a log, cancel and resume."""

from pitsight.jobs.context import JobContext, Plan, Step
from pitsight.jobs.record import Job, JobRecords

__all__ = ["Job", "JobContext", "JobRecords", "Plan", "Step"]
