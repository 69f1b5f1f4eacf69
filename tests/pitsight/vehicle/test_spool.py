import numpy as np
import pytest

from pitsight import Spool
from pitsight.errors import InputError

POINTS = np.random.default_rng(0).normal(size=(500, 3))


@pytest.fixture
def frame_bytes(tmp_path):
    spool = Spool(tmp_path / "measure")
    spool.add(POINTS)
    return spool.path(spool.seal("a").frames[0]).stat().st_size


def _seconds(spool):
    return [time_ns // 10**9 for time_ns in spool.seal("a").capture_times_ns()]


@pytest.mark.parametrize(("keep_newest", "kept"), [(False, [0, 1, 2]), (True, [2, 3, 4])])
def test_a_spool_keeps_to_its_limit_and_counts_what_it_lost(tmp_path, frame_bytes, keep_newest, kept):
    spool = Spool(tmp_path, 3 * frame_bytes, keep_newest=keep_newest)
    assert [spool.add(POINTS, second) for second in range(5)] == [True] * 3 + [keep_newest] * 2
    assert (spool.lost, _seconds(Spool(tmp_path))) == (2, kept)


def test_frames_that_are_being_uploaded_are_never_dropped_and_later_ones_stay(tmp_path, frame_bytes):
    writer, uploader = Spool(tmp_path, 3 * frame_bytes, keep_newest=True), Spool(tmp_path)
    for second in (0, 1):
        writer.add(POINTS, second)
    batch = uploader.seal("a")
    for second in (2, 3):
        writer.add(POINTS, second)
    assert _seconds(uploader) == [0, 1]
    uploader.release(batch)
    assert _seconds(writer) == [3]


def test_a_frame_that_was_deleted_by_hand_is_not_sent(tmp_path):
    spool = Spool(tmp_path)
    for second in (0, 1):
        spool.add(POINTS, second)
    spool.path(spool.seal("a").frames[0]).unlink()
    assert _seconds(spool) == [1]


def test_an_empty_spool_has_nothing_to_upload(tmp_path):
    with pytest.raises(InputError, match="empty"):
        Spool(tmp_path).seal("a")
