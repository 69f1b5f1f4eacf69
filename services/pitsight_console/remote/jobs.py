"""A server's jobs."""

import json
import uuid
from dataclasses import dataclass
from datetime import timedelta

from pitsight.errors import JobCancelledError, PitsightError, UnavailableError
from pitsight.jobs import Job
from pitsight.jobs.context import Watcher
from pitsight.jobs.requests import Reconstruct, Request
from pitsight.rpc.connection import Connection
from pitsight.rpc.messages import fill_message, job_of, state_message
from pitsight.v1 import jobs_pb2 as pb
from pitsight.v1.inference_pb2 import ReconstructRequest
from pitsight.v1.inference_pb2_grpc import InferenceServiceStub
from pitsight.v1.jobs_pb2_grpc import JobServiceStub
from pitsight_console.remote.paging import pages

COLLECT_S = 3600.0


@dataclass(frozen=True)
class JobPage:
    jobs: list[Job]
    following: str
    state_counts: dict[str, int]


class RemoteJobs:
    def __init__(self, connection: Connection, watcher: Watcher | None) -> None:
        self._connection, self._watcher = connection, watcher
        self._stub = JobServiceStub(connection.channel)

    def start(self, requests: list[Request]) -> list[Job]:
        """Each step waits for the one before, and all carry on when this process ends."""
        if isinstance(requests[0], Reconstruct):
            asked = fill_message(ReconstructRequest(request_id=uuid.uuid4().hex), requests[0])
            return [
                job_of(
                    self._connection.call(
                        InferenceServiceStub(self._connection.channel).Reconstruct, asked
                    ).job
                )
            ]
        pipeline = pb.RunPipelineRequest(request_id=uuid.uuid4().hex)
        for request in requests:
            message = getattr(pipeline, request.step)
            message.SetInParent()
            fill_message(message, request)
        return [job_of(job) for job in self._connection.call(self._stub.RunPipeline, pipeline).jobs]

    def wait(self, job_id: str) -> Job:
        """Follow a job until it has succeeded, or raise why it has not."""
        request = pb.WatchJobRequest(id=job_id)

        def watch() -> Job:
            for update in self._stub.WatchJob(request, metadata=self._connection.metadata):
                self._connection.note_answer()
                job = job_of(update.job)
                request.held_log_lines += len(update.new_log_lines)
                if self._watcher:
                    for line in update.new_log_lines:
                        self._watcher.log(line.partition(" ")[2])
                    if not job.has_ended:
                        self._watcher.progress(job.model_copy(update={"note": job.note or job.state}))
                if job.has_ended:
                    return job
            raise UnavailableError(f"The server stopped reporting on job {job_id}; see `pitsight jobs list`.")

        job = self._connection.retried(watch)
        if job.state == "cancelled":
            raise JobCancelledError(f"Job {job.id} was cancelled.")
        if job.state == "failed":
            raise PitsightError(f"Job {job.id} failed. {job.note}")
        return job

    def all(self) -> list[Job]:
        listed = pages(self._connection, self._stub.ListJobs, pb.ListJobsRequest(page_size=1000))
        return sorted((job_of(job) for page in listed for job in page.jobs), key=lambda job: job.created)

    def newest(
        self, most: int, *, state: str = "", step: str = "", name: str = "", after: str = ""
    ) -> JobPage:
        """`name` is of what a job makes or scores, and `after` an earlier page's `following`."""
        request = pb.ListJobsRequest(
            page_size=most,
            page_token=after,
            step=step,
            name=name,
            state=state_message(state or "unspecified"),
        )
        page = self._connection.call(self._stub.ListJobs, request)
        return JobPage([job_of(job) for job in page.jobs], page.next_page_token, dict(page.state_counts))

    def in_full(self, job_id: str) -> tuple[Job, str, dict[str, list[dict[str, float]]]]:
        """With its log, and the losses of each stage of a training."""
        response = self._connection.call(self._stub.GetJob, pb.GetJobRequest(id=job_id))
        return job_of(response.job), response.log, json.loads(response.losses_json)

    def get(self, job_id: str) -> Job:
        return self.in_full(job_id)[0]

    def log(self, job_id: str) -> str:
        return self.in_full(job_id)[1]

    def cancel(self, job_id: str) -> None:
        self._connection.call(self._stub.CancelJob, pb.CancelJobRequest(id=job_id))

    def retry(self, job_id: str) -> None:
        self._connection.call(self._stub.RetryJob, pb.RetryJobRequest(id=job_id))

    def delete(self, job_id: str) -> None:
        self._connection.call(self._stub.DeleteJob, pb.DeleteJobRequest(id=job_id))

    def report(self, job_id: str, file: str = "") -> bytes:
        return self._connection.download(self._stub.ReadReport, pb.ReadReportRequest(id=job_id, file=file))

    def collect_leftovers(self, keep: timedelta) -> list[str]:
        request = pb.CollectLeftoversRequest()
        request.keep.FromTimedelta(keep)
        return list(self._connection.call(self._stub.CollectLeftovers, request, COLLECT_S).ids)
