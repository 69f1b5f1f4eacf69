"""JobService."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.evaluation import REPORT_FILE
from pitsight.jobs import Job
from pitsight.jobs.board import Board
from pitsight.jobs.requests import PIPELINE, Request, chained
from pitsight.removal import KEEP, collect_leftovers
from pitsight.rpc.messages import checked_request_id, fill_message, job_message, request_of, state_message
from pitsight.rpc.transport import chunks
from pitsight.service.guard import Call
from pitsight.service.paging import page
from pitsight.service.routes import methods_of
from pitsight.store import Store, digest
from pitsight.v1 import jobs_pb2 as pb
from pitsight.v1 import resources_pb2
from pitsight_console.service.forwarding import FILES, Forwarder
from pitsight_console.service.job_index import JobIndex

WATCH_EVERY_S = 0.25
LONGEST_KEEP_S = 3e9


class Jobs:
    def __init__(self, store: Store, index: JobIndex, forwarder: Forwarder) -> None:
        self._board, self._index, self._forwarder = Board(store), index, forwarder
        self._records = self._board.records

    async def run_pipeline(self, request: pb.RunPipelineRequest, call: Call) -> pb.RunPipelineResponse:
        given = [(getattr(request, step), kind) for step, kind in PIPELINE.items() if request.HasField(step)]  # type: ignore[arg-type]
        steps = chained([request_of(message, kind) for message, kind in given])
        ids = [digest(checked_request_id(request.request_id), step.step) for step in steps]
        # A mistake in the last step must not show only after the first has run for an hour.
        if not await asyncio.to_thread(self._board.given_before, steps[0], ids[0]):
            task = ""
            for step in steps:
                after = resources_pb2.Predecessor(task=task)
                task = (await self._start(step, call, after, validate_only=True)).task
        jobs: list[resources_pb2.Job] = []
        for step, request_id in zip(steps, ids, strict=True):
            after = (
                resources_pb2.Predecessor(job=jobs[-1].id, task=jobs[-1].task)
                if jobs
                else resources_pb2.Predecessor()
            )
            jobs.append(await self._start(step, call, after, request_id=request_id))
        return pb.RunPipelineResponse(jobs=jobs)

    def list_jobs(self, request: pb.ListJobsRequest, call: Call) -> pb.ListJobsResponse:
        briefs = [
            brief
            for brief in self._index.current()
            if request.step in ("", brief.step) and request.name in ("", brief.name)
        ]
        ids = {one.rank: one.id for one in briefs if request.state in (0, state_message(one.state))}
        ranks, following = page(list(ids), request.page_size, request.page_token)
        return pb.ListJobsResponse(
            jobs=map(job_message, self._records.read([ids[rank] for rank in ranks])),
            next_page_token=following,
            state_counts=Counter(brief.state for brief in briefs),
        )

    def get_job(self, request: pb.GetJobRequest, call: Call) -> pb.GetJobResponse:
        job, log = self._with_log(request.id)
        return pb.GetJobResponse(
            job=job_message(job), log=log, losses_json=json.dumps(self._records.losses(job))
        )

    async def watch_job(self, request: pb.WatchJobRequest, call: Call) -> AsyncIterator[pb.WatchJobResponse]:
        last, held = None, request.held_log_lines
        while True:
            job, log = await asyncio.to_thread(self._with_log, request.id)
            lines, now = log.splitlines()[held:], (job.state, job.progress, job.note)
            if lines or now != last:
                yield pb.WatchJobResponse(job=job_message(job), new_log_lines=lines)
            if job.has_ended:
                return
            last, held = now, held + len(lines)
            await asyncio.sleep(WATCH_EVERY_S)

    def cancel_job(self, request: pb.CancelJobRequest, call: Call) -> pb.CancelJobResponse:
        self._board.cancel(request.id)
        return pb.CancelJobResponse()

    def retry_job(self, request: pb.RetryJobRequest, call: Call) -> pb.RetryJobResponse:
        revived = {self._board.retry(request.id).id}
        for job in self._records.all():
            if job.after in revived and job.state == "failed":
                with suppress(ConflictError, NotFoundError):
                    revived.add(self._board.retry(job.id).id)
        return pb.RetryJobResponse()

    def delete_job(self, request: pb.DeleteJobRequest, call: Call) -> pb.DeleteJobResponse:
        self._board.delete(request.id)
        return pb.DeleteJobResponse()

    async def read_report(
        self, request: pb.ReadReportRequest, call: Call
    ) -> AsyncIterator[pb.ReadReportResponse]:
        job = await asyncio.to_thread(self._records.get, request.id)
        result, file = job.result or {}, request.file or REPORT_FILE
        if file not in ([REPORT_FILE] if "report" in result else result.get("files", [])):
            raise NotFoundError(
                f"Job {job.id} has no {file[:80]}; only an evaluation or a mesh that has succeeded has files."
            )
        for chunk in chunks(await asyncio.to_thread(self._board.store.get, f"{job.data}/{file}")):
            yield pb.ReadReportResponse(data=chunk)

    def collect_leftovers(
        self, request: pb.CollectLeftoversRequest, call: Call
    ) -> pb.CollectLeftoversResponse:
        if not 0 <= request.keep.seconds < LONGEST_KEEP_S or request.keep.nanos < 0:
            raise InputError("Give a time to keep leftovers for that is from nothing to 90 years.")
        keep = request.keep.ToTimedelta() if request.HasField("keep") else KEEP
        return pb.CollectLeftoversResponse(ids=collect_leftovers(self._board.catalog, keep))

    def _with_log(self, job_id: str) -> tuple[Job, str]:
        job = self._records.get(job_id)
        return job, self._records.log(job)

    async def _start(self, step: Request, call: Call, after: resources_pb2.Predecessor, **fields: Any) -> Any:
        method = next(m for m in methods_of(FILES[step.service].DESCRIPTOR) if m.name == step.step.title())
        message = GetMessageClass(method.input_type)(**fields, **({"after": after} if after.task else {}))
        response = await self._forwarder.ask(
            step.service, method, fill_message(message, step).SerializeToString(), call
        )
        started: Any = GetMessageClass(method.output_type).FromString(response)
        return started.job
