"""Each alert fires on its fault and not on health, in a real Prometheus that is given a made-up past."""

import json
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.cluster import ROOT
from tests.support.monitoring import prometheus, rules
from tests.support.running import eventually

pytestmark = pytest.mark.system

FEED = 'vehicle="shovel",task="lidar"'
QUICK, SLOW, ALL = (
    ("pitsight_detect_seconds_bucket", f'task="lidar",le="{edge}"') for edge in (0.1, 0.5, "+Inf")
)
LOST = "pitsight_frames_total", 'outcome="unavailable"'
QUEUED, RUNNING, WAITING = (
    ("pitsight_jobs", f'queue="a",state="{state}"') for state in ("queued", "running", "waiting")
)
FREE, TOTAL = (
    (f"minio_cluster_capacity_usable_{part}_bytes", 'job="pitsight"') for part in ("free", "total")
)
# For each alert a series, and its healthy and faulty course as a start and a rise for each step.
CASES = {
    "PitsightVehicleSilent": (("pitsight_vehicle_silence_seconds", FEED), (3, 0), (0, 15)),
    "PitsightVehicleUnanswered": (("pitsight_vehicle_failed_ratio", FEED), (0.1, 0), (1, 0)),
    "PitsightDrift": (("pitsight_vehicle_drifted", FEED), (0, 0), (1, 0)),
    "PitsightLatency": (QUICK, (0, 600), (0, 550)),
    "PitsightErrors": (LOST, (0, 1), (0, 50)),
    "PitsightNotServing": (
        ("pitsight_rpc_calls_total", 'component="console",method="Detect",code="UNAVAILABLE"'),
        (9, 0),
        (0, 5),
    ),
    "PitsightQueueStuck": (RUNNING, (1, 0), (0, 0)),
    "PitsightJobFailed": (("pitsight_job_starts_total", 'state="failed"'), (2, 0), (0, 0.1)),
    "PitsightStorageLow": (FREE, (50, 0), (10, 0)),
    "PitsightDependencyDown": (("pitsight_dependency_up", 'dependency="redis"'), (1, 0), (0, 0)),
    "PitsightDown": (("up", 'job="pitsight",component="console"'), (1, 0), (0, 0)),
}
HEALTHY = {series: healthy for series, healthy, _ in CASES.values()} | {
    SLOW: (0, 600),
    ALL: (0, 600),
    ("pitsight_frames_total", 'outcome="answered"'): (0, 600),
    ("pitsight_frames_total", 'outcome="skipped"'): (0, 200),
    QUEUED: (2, 0),
    WAITING: (4, 0),
    TOTAL: (100, 0),
    ("up", 'job="pitsight",component="inference"'): (1, 0),
}


def _past(now):
    """Each case has a namespace of its own."""
    cases = {"healthy": HEALTHY} | {
        alert: HEALTHY | {series: fault} for alert, (series, _, fault) in CASES.items()
    }
    return "".join(
        f'{name}{{{labels},namespace="{case}"}} {start + rise * step} {int(1000 * (now - 600 + 15 * step))}\n'
        for step in range(48)
        for case, courses in cases.items()
        for (name, labels), (start, rise) in courses.items()
    )


def test_each_alert_fires_for_its_own_fault_alone(tmp_path):
    (tmp_path / "metrics").write_text(_past(time.time()))
    at_once = [{key: value for key, value in rule.items() if key != "for"} for rule in rules()]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as past:
        threading.Thread(target=past.serve_forever, daemon=True).start()
        targets = json.dumps([{"targets": [f"127.0.0.1:{past.server_port}"]}])
        with prometheus(tmp_path, targets, at_once, honor_labels=True) as ask:

            def firing():
                return {(row["metric"].get("namespace"), row["metric"]["alertname"]) for row in ask("ALERTS")}

            with suppress(AssertionError):
                eventually(lambda: firing() == {(alert, alert) for alert in CASES}, 30)
            assert firing() == {(alert, alert) for alert in CASES}
            assert ask('pitsight_open_jobs{namespace="healthy"}')[0]["value"][1] == "3"
        past.shutdown()


def test_each_alert_has_a_case_here_and_an_entry_in_the_manual():
    alerts = {rule["alert"] for rule in rules() if "alert" in rule}
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert alerts == CASES.keys() == {alert for alert in alerts if f"`{alert}`" in manual}
