import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from pitsight.camera.dataset import samples as camera_samples
from pitsight.items import Dataset
from pitsight.lidar.dataset import samples
from pitsight.shape.rocks import samples as rock_samples
from pitsight.traverse.dataset import picture_files
from pitsight.traverse.dataset import samples as drive_samples
from pitsight_console import Server, Workspace
from tests.support.browser import chromium
from tests.support.cluster import control_plane
from tests.support.running import System

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A run in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A developer's own server and token must never be what the tests act on.
for variable in [name for name in os.environ if name.startswith("PITSIGHT_")]:
    del os.environ[variable]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """All tests of a server run in one lane of `make test`, and so share one system."""
    for item in items:
        variants = item.callspec.id.split("-") if hasattr(item, "callspec") else []
        if (
            item.path.parent.name == "system"
            or "system" in item.fixturenames
            or {"minio", "server"} & set(variants)
        ):
            item.add_marker("served")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PITSIGHT_HOME", str(tmp_path / "home"))


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture(scope="session")
def mine(tmp_path_factory):
    """A workspace with the recordings and datasets `varied` and `paper`. Tests may add to it."""
    workspace = Workspace(tmp_path_factory.mktemp("mine"))
    for preset, seed in (("varied", 901), ("paper", 902)):
        workspace.simulate("mine", preset, frames=36, seed=seed, preset=preset, config={"frames_per_run": 2})
        workspace.annotate(preset)
    return workspace


@pytest.fixture(scope="session")
def harbour(tmp_path_factory):
    """A workspace with the recording and dataset `port`, of five routes. Tests may add to it."""
    workspace = Workspace(tmp_path_factory.mktemp("harbour"))
    config = {"frames_per_site": 8, "camera": {"width": 480, "height": 270}}
    workspace.simulate("harbour", "port", frames=40, seed=903, config=config)
    workspace.annotate("port")
    return workspace


@pytest.fixture(scope="session")
def pictures(harbour):
    return list(camera_samples(harbour.store, harbour.get(Dataset, "port")))


@pytest.fixture(scope="session")
def boat_picture(pictures):
    """The daylit frame with the largest vessel that is in plain view."""

    def plainest(sample):
        whole = [one.box for one in sample.frame.objects if one.label == "vessel" and one.visible > 0.9]
        return (sample.frame.time == "afternoon") * max((box[2] - box[0] for box in whole), default=0)

    return max(pictures, key=plainest)


@pytest.fixture(scope="session")
def quarry(tmp_path_factory):
    """A workspace with the recording and dataset `rocks`, of 8 rocks with 24 views. Tests may add to it."""
    workspace = Workspace(tmp_path_factory.mktemp("quarry"))
    workspace.simulate("ore", "rocks", frames=192, seed=904, config={"views": 24})
    workspace.annotate("rocks")
    return workspace


@pytest.fixture(scope="session")
def rocks(quarry):
    return rock_samples(quarry.store, quarry.get(Dataset, "rocks"))


@pytest.fixture(scope="session")
def rock_views(rocks):
    return rocks[0].views()


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    """A workspace with the recordings and datasets `vineyard` and `warehouse`. Tests may add to it."""
    workspace = Workspace(tmp_path_factory.mktemp("farm"))
    for world in ("vineyard", "warehouse"):
        workspace.simulate(
            world, world, frames=160, seed=905, config={"blocked_runs": 0.8, "frames_per_site": 32}
        )
        workspace.annotate(world)
    return workspace


@pytest.fixture(scope="session")
def ways(farm):
    """For each world, its picture files and whether each is NO GO."""
    found = {}
    for world in ("vineyard", "warehouse"):
        frames = drive_samples(farm.store, farm.get(Dataset, world))
        found[world] = list(
            zip(picture_files(farm.store, frames), (one.is_blocked for one in frames), strict=True)
        )
    return found


@pytest.fixture(scope="session")
def system(tmp_path_factory):
    """The real services, MinIO, Redis and Triton. Tests share it, so each uses names of its own."""
    with System(tmp_path_factory.mktemp("system"), "--workers=2") as running:
        yield running


@pytest.fixture
def server(system):
    with Server(system.address) as connected:
        yield connected


@pytest.fixture(scope="session")
def frames_of():
    return lambda workspace, name: list(samples(workspace.store, workspace.catalog.get(Dataset, name)))


@pytest.fixture(scope="session")
def varied(mine, frames_of):
    return frames_of(mine, "varied")


@pytest.fixture(scope="session")
def busy_cloud(varied):
    """The points of the frame with the most machines in plain view."""
    return max(
        varied, key=lambda sample: sum(item.hits > 400 and item.box[3] > 10 for item in sample.frame.objects)
    ).points()


@pytest.fixture(scope="session")
def outside_samples():
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("third-party samples are not beside the checkout, in ../shared/samples")
    return folder


@pytest.fixture(scope="module")
def new_namespace(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as make:
        yield make


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It must raise no error, and ask the network for nothing."""
    problems, page = [], browser.new_page(offline=True)
    page.set_default_timeout(180_000)
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
    yield page
    assert problems == []


@pytest.fixture
def start():
    """Start the command line as a process. Whatever still runs is killed afterwards."""
    processes = []

    def launch(*arguments, home=None):
        environment = {**os.environ, **({"PITSIGHT_HOME": str(home)} if home else {})}
        command = [sys.executable, "-m", "pitsight_console", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command line in this process, and give its status, stdout and stderr."""
    from pitsight_console.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pitsight", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
