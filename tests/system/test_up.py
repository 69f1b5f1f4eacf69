"""`pitsight up` from start to stop."""

from pathlib import Path

import psutil
import pytest

from pitsight import Client
from pitsight.items import Dataset, Model, Recording
from pitsight_console import Server
from tests.support.models import add_starter_copy
from tests.support.running import System, eventually

pytestmark = pytest.mark.system


def _alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_a_pushed_workspace_survives_a_restart_and_no_process_does(workspace, cli, monkeypatch, busy_cloud):
    workspace.simulate("mine", "own", frames=3)
    dataset = workspace.annotate("own")
    add_starter_copy(workspace.catalog, "own")
    system, shared_memory = (
        System(workspace.store.root, PITSIGHT_INSTANCES="1"),
        set(Path("/dev/shm").iterdir()),
    )
    monkeypatch.setenv("PITSIGHT_SERVER", system.address)
    with system:
        assert cli("push")[:2] == (0, "Pushed recording own.\nPushed dataset own.\nPushed model own:1.\n")
        assert cli("push")[1].count("already has") == 3
        assert cli("promote", "own:1")[1] == "Vehicles now get own:1.\n"
        assert "A system is running" in cli("up")[2]
        processes = system.descendants()
    assert (system.process.returncode, _alive(processes)) == (0, [])
    assert set(Path("/dev/shm").iterdir()) <= shared_memory

    with system, Server() as server, Client(model="own", max_age_s=10) as client:
        assert client.detect(busy_cloud).models == ["own:1"]
        assert [len(server.all(kind)) for kind in (Recording, Dataset)] == [1, 1]
        assert "own:1" in [model.reference for model in server.all(Model)]
        pushed = server.get(Dataset, "own")
        for key in workspace.store.keys(dataset.data):
            assert server.files(pushed).get(key.replace(dataset.data, pushed.data)) == workspace.store.get(
                key
            )
        processes = system.descendants()
        system.process.kill()
        eventually(lambda: not _alive(processes), tolerating=[psutil.NoSuchProcess])


def test_a_taken_port_is_named(system, cli):
    status, _, err = cli("up", "--port", system.port)
    assert (status, err.count("\n"), "choose another with --port" in err) == (1, 1, True)
