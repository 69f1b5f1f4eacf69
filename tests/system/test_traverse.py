"""GO and NO GO through the real services and Triton."""

import pytest

from pitsight import NoAnswerError, TraverseClient
from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.errors import InputError
from tests.support.ros import robot_run, write_bag

pytestmark = pytest.mark.system


def test_triton_gives_the_local_answers(system, server, workspace, ways):
    here, there = (one.traverser(DEFAULT_TRAVERSE_MODELS) for one in (workspace, server))
    before = system.metric("inference", "pitsight_detect_seconds_count", model="vineyard-traverse:1")
    pictures = [data for own in ways.values() for data, _ in own[::15]]
    for local, served in ((here(data), there(data)) for data in pictures):
        assert (served.go, served.model, served.reason) == (local.go, local.model, local.reason)
        assert served.score == pytest.approx(local.score, abs=1e-4)
    after = system.metric("inference", "pitsight_detect_seconds_count", model="vineyard-traverse:1")
    assert after == before + len(pictures)
    with pytest.raises(InputError, match="cannot say GO or NO GO"):
        server.traverser(["mine-camera"])(pictures[0])


def test_a_robot_streams_and_has_no_answer_or_its_own_once_the_link_is_down(server, link, ways, tmp_path):
    token, picture = server.tokens.create("sprayer", "vehicle"), ways["vineyard"][0][0]
    with (
        TraverseClient(link.address, token, max_age_s=2) as bare,
        TraverseClient(link.address, token, max_age_s=2, on_board=tmp_path / "models") as equipped,
    ):
        assert equipped.pull() == ["vineyard-traverse:1", "warehouse-traverse:1"]
        stream = bare.stream()
        stream.send(picture)
        served = stream.wait()
        link.close()
        own = equipped.traverse(picture)
        with pytest.raises(NoAnswerError):
            bare.traverse(picture)
    assert (served.on_board, own.on_board, own.go, own.model) == (False, True, served.go, served.model)


def test_the_loop_runs_on_a_server_with_tuning_and_a_bag_imports(server, ways, tmp_path):
    config = {"blocked_runs": 1, "frames_per_site": 24, "train": {"batch": 8}}
    evaluation = server.pipeline("warehouse", "patrol", frames=96, steps=2, config=config)
    assert (evaluation.model, evaluation.score > 75) == ("patrol:1", True)
    server.promote("patrol:1")
    assert server.traverser(["patrol"])(ways["warehouse"][0][0]).model == "patrol:1"
    server.import_data(
        write_bag(tmp_path / "a.bag", robot_run(lambda time_s: float(time_s < 5), 8)), "bumped"
    )
    assert server.annotate("bumped").splits["train"].objects == {"go": 6, "no_go": 6}
