"""A real Prometheus on the running system, with the shipped settings, rules and dashboards."""

import json
import re
from contextlib import suppress

import pytest

from pitsight import Client, TraverseClient
from tests.support.cluster import ROOT
from tests.support.monitoring import prometheus, rules
from tests.support.running import eventually

pytestmark = pytest.mark.system

SELECTOR = re.compile(r'(?<![\w$"])([a-z]\w*[_:][\w:]+|up)\b(?!\s*\()(\{[^}]*\})?')


@pytest.fixture
def ask(system, tmp_path):
    with prometheus(tmp_path, (system.folder / "targets.json").read_text(), rules()) as query:
        yield query


def _expressions():
    boards = [
        json.loads(path.read_text()) for path in (ROOT / "deploy" / "grafana" / "dashboards").glob("*.json")
    ]
    panels = [target["expr"] for board in boards for panel in board["panels"] for target in panel["targets"]]
    return [
        one.replace("$__rate_interval", "1m").replace("$vehicle", ".+")
        for one in (*panels, *(rule["expr"] for rule in rules()))
    ]


def test_every_panel_and_rule_reads_series_and_labels_that_exist(system, server, ask, busy_cloud, ways):
    expressions = _expressions()
    selectors = {one: ["".join(found) for found in SELECTOR.findall(one)] for one in expressions}
    assert len(expressions) > 40
    assert all(selectors.values())
    missing = {
        selector for own in selectors.values() for selector in own if not selector.startswith("nv_gpu_")
    }
    token, labels = server.tokens.create("watched"), {}
    with (
        Client(system.address, token, max_age_s=10) as shovel,
        TraverseClient(system.address, token, max_age_s=10) as robot,
    ):

        def has_all():
            shovel.detect(busy_cloud)
            robot.traverse(ways["warehouse"][0][0])
            labels.update(
                {one: {key for row in rows for key in row["metric"]} for one in missing if (rows := ask(one))}
            )
            missing.difference_update(labels)
            return not missing

        with suppress(AssertionError):
            eventually(has_all)
    assert missing == set()
    for expression in expressions:
        ask(expression)
        grouped = {
            label for group in re.findall(r"by \(([^)]*)\)", expression) for label in group.split(", ")
        }
        assert grouped <= {"namespace"}.union(*(labels.get(one, ()) for one in selectors[expression])), (
            expression
        )
    targets = json.loads((system.folder / "targets.json").read_text())
    eventually(lambda: len(ask("up == 1")) == len(targets))
