"""A vehicle's client, over a link that fails."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pitsight import Client, NoAnswerError, Spool
from pitsight.errors import InputError, UnavailableError
from pitsight.items import Recording
from pitsight.lidar.recording import RecordingFiles
from pitsight.rpc import connection
from tests.support.running import eventually

pytestmark = pytest.mark.system

MAX_AGE_S = 1.0


def _answer(stream, cloud, on_board=False):
    """Keep sending until a frame sent from now on is answered."""
    asked_at = time.time()

    def attempt():
        stream.send(cloud)
        answer = stream.wait(0.1)
        return answer.captured_at >= asked_at and answer.on_board == on_board and answer

    return eventually(attempt, tolerating=[NoAnswerError])


def _spool(folder, frames):
    spool = Spool(folder)
    for number, sample in enumerate(frames):
        assert spool.add(sample.points(), captured_at=1000.0 + number)
    return spool


def _assert_holds(stored, recording, frames):
    files = RecordingFiles(stored.store, recording.data)
    (run,) = files.site(0).runs
    assert files.poses(run).times_s.tolist() == [1000.0 + number for number in range(len(frames))]
    for frame, sample in zip(run.frames, frames, strict=True):
        assert abs(np.sort(files.points(frame), axis=0) - np.sort(sample.points(), axis=0)).max() < 0.003


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_broken_link_gives_no_answer_and_never_an_old_one(link, busy_cloud, fault):
    with Client(link.address, max_age_s=MAX_AGE_S) as client, client.stream() as stream:
        assert _answer(stream, busy_cloud).detections
        getattr(link, fault)()
        time.sleep(MAX_AGE_S)
        for _ in range(3):
            stream.send(busy_cloud)
            for ask in (stream.latest, stream.wait, lambda: client.detect(busy_cloud)):
                with pytest.raises(NoAnswerError):
                    ask()
        link.mend()
        assert _answer(stream, busy_cloud).age_s < MAX_AGE_S


def test_on_a_slow_link_the_newest_frame_wins(link, busy_cloud):
    with Client(link.address, max_age_s=2) as client, client.stream() as stream:
        frame = client.encode(busy_cloud)
        _answer(stream, frame)
        link.bytes_per_s, before = 2 * frame.ByteSize(), link.carried
        for _ in range(60):
            stream.send(frame)
            time.sleep(0.1)
        # A queue would by now be handing out the twelfth frame, nearly five seconds old.
        assert stream.latest().age_s < 2
        assert link.carried - before < 15 * frame.ByteSize()


@pytest.mark.parametrize("victim", ["inference", "triton", "console"])
def test_a_stream_recovers_when_a_server_is_killed(system, busy_cloud, victim):
    with Client(system.address, max_age_s=MAX_AGE_S) as client, client.stream() as stream:
        before = _answer(stream, busy_cloud)
        stream.send(busy_cloud)
        system.kill(victim)
        assert _answer(stream, busy_cloud).detections == before.detections


def test_vehicles_are_served_while_the_store_is_frozen(system, busy_cloud):
    minio = system.child("minio")
    with Client(system.address, max_age_s=2) as client:
        minio.suspend()
        try:
            for _ in range(20):
                assert client.detect(busy_cloud).detections
                time.sleep(0.1)
        finally:
            minio.resume()


def test_a_vehicle_predicts_on_board_while_its_link_is_down(link, busy_cloud, tmp_path):
    with Client(link.address, max_age_s=MAX_AGE_S, on_board=tmp_path) as client, client.stream() as stream:
        assert client.pull() == ["mine-lidar:1", "near-lidar:1"]
        served = _answer(stream, busy_cloud)
        link.stall()
        assert _answer(stream, busy_cloud, on_board=True).detections == served.detections
        link.mend()
        _answer(stream, busy_cloud, on_board=False)
    link.cut()
    with Client(link.address, max_age_s=MAX_AGE_S, on_board=tmp_path) as restarted:
        answer = restarted.detect(busy_cloud)
    assert (answer.on_board, answer.models, answer.detections) == (True, served.models, served.detections)


def test_an_old_or_blind_frame_gets_no_answer(system, busy_cloud):
    with Client(system.address, max_age_s=2) as client:
        with pytest.raises(NoAnswerError, match="old"):
            client.detect(busy_cloud, time.time() - 3)
        with pytest.raises(NoAnswerError, match="check the sensor"):
            client.detect(np.zeros((5000, 3)))
        with pytest.raises(NoAnswerError, match="check the sensor"):
            client.detect(np.random.default_rng(0).normal(0, 0.05, (20_000, 3)))
        with pytest.raises(InputError, match="has not come yet"):
            client.detect(busy_cloud, time.time() * 1000)


def test_an_upload_outlives_minio(system, server, stored, varied, tmp_path):
    spool = _spool(tmp_path, varied)
    with Client(system.address) as client, ThreadPoolExecutor() as pool:
        before = set(stored.store.folders("data"))
        upload = pool.submit(client.upload, spool, "shift-1")
        eventually(lambda: set(stored.store.folders("data")) - before)
        assert not upload.done()
        system.kill("minio")
        recording = upload.result(60)
    _assert_holds(stored, recording, varied)
    assert (len(spool), server.get(Recording, "shift-1")) == (0, recording)
    with pytest.raises(InputError, match="shift-1"):
        server.annotate("shift-1")


def test_a_broken_upload_keeps_its_frames_and_resumes(link, stored, varied, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_S", 1)
    spool = _spool(tmp_path, varied[:10])
    size = sum(path.stat().st_size for path in (tmp_path / "frames").iterdir())
    link.cut_after = 0.6 * size
    with Client(link.address) as client, pytest.raises(UnavailableError):
        client.upload(spool, "shift-2")
    assert len(spool) == 10
    link.mend()
    with Client(link.address) as client:
        _assert_holds(stored, client.upload(Spool(tmp_path), "shift-2"), varied[:10])
    assert link.carried < 1.25 * size


def test_the_example_runs_and_needs_no_server_library(system, busy_cloud, tmp_path):
    np.save(tmp_path / "scan.npy", busy_cloud)
    example = Path(__file__).parents[2] / "examples" / "vehicle.py"
    missing = "sys.modules.update(dict.fromkeys(['torch', 'celery', 'minio', 'redis', 'tritonclient']))"
    code = f"import runpy, sys; {missing}; runpy.run_path({str(example)!r})"
    said = subprocess.run(
        [sys.executable, "-c", code, *["scan.npy"] * 10],
        env={**os.environ, "PITSIGHT_SERVER": system.address},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert said.stdout.splitlines()[-1].startswith("['mine-lidar:1', 'near-lidar:1'] [('")
    assert len(example.read_text().splitlines()) <= 20
