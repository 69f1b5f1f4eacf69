"""The dashboard in Chromium."""

import json
import re
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import urllib3
from playwright.sync_api import expect

from pitsight import Client, NoAnswerError, TraverseClient
from pitsight.camera.images import to_png
from pitsight.errors import BlindError
from pitsight.items import Dataset
from pitsight.jobs.board import Board, Outcome
from pitsight.jobs.record import Job
from pitsight.jobs.requests import Simulate
from pitsight.lidar.cloud import Cloud
from pitsight.lidar.mounting import Mounting
from pitsight.lidar.wire import cloud_message
from pitsight.v1.inference_pb2 import DetectRequest
from pitsight_console import Server
from tests.support.models import add_starter_copy
from tests.support.running import eventually

pytestmark = pytest.mark.system

expect.set_options(timeout=60_000)
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(system, browser):
    """Signed in. It must raise no error, and ask nothing of any other address."""
    problems, url = [], system.state["dashboard"]
    page = browser.new_page(base_url=url, viewport={"width": 1440, "height": 900})
    page.set_default_timeout(60_000)
    page.on("pageerror", problems.append)
    page.on(
        "dialog",
        lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append(dialog.message),
    )
    page.on(
        "request",
        lambda request: request.url.startswith((url, "data:", "blob:")) or problems.append(request.url),
    )
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.goto(f"/#token={system.secrets['operator']}")
    expect(page.locator("h1")).to_have_text("Fleet")
    yield page
    assert problems == []


@pytest.fixture(scope="module")
def pushed(system, mine, harbour, quarry, farm):
    """A dataset of each task, named dash-TASK."""
    with Server(system.address) as server:
        for workspace, name in ((mine, "paper"), (harbour, "port"), (quarry, "rocks"), (farm, "warehouse")):
            dataset = workspace.get(Dataset, name)
            server.push(
                workspace, dataset.model_copy(update={"name": f"dash-{dataset.task}", "notes": [HOSTILE]})
            )


@contextmanager
def sending(send):
    stop = threading.Event()

    def drive():
        while not stop.wait(0.1):
            with suppress(NoAnswerError, BlindError):
                send()

    thread = threading.Thread(target=drive)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_only_an_operators_token_opens_it_and_only_until_it_is_revoked(system, server, page):
    page.get_by_text("Sign out").click()
    token = page.get_by_label("An operator's token")
    for wrong, cause in (
        ("pit_wrong", "unknown or has been revoked"),
        (server.tokens.create("dash-truck"), "a vehicle's token"),
    ):
        token.fill(wrong)
        token.press("Enter")
        expect(page.locator("#complaint")).to_contain_text(cause)
    token.fill(server.tokens.create("dash-night-shift", "operator"))
    token.press("Enter")
    expect(page.locator("nav")).to_contain_text("dash-night-shift")
    server.tokens.revoke("dash-night-shift")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_form_from_elsewhere_or_a_huge_one_is_refused_unread(system):
    url = system.state["dashboard"]
    signed = {"cookie": f"pitsight-{url.split(':')[2].strip('/')}={system.secrets['operator']}"}
    for path in ("", "jobs", "models/mine-lidar", "datasets/any/measures", "jobs/any/report"):
        assert urllib3.request("GET", url + path).status == 401
    assert urllib3.request("GET", f"{url}jobs", headers=signed).status == 200
    for headers, cause in (
        ({"origin": "http://127.0.0.1:1"}, b"not sent from the dashboard"),
        ({}, b"not sent from the dashboard"),
        ({"origin": url, "content-length": str(1 << 30)}, b"At most 256 MiB"),
    ):
        assert cause in urllib3.request("POST", f"{url}try", headers=signed | headers, retries=False).data


def test_the_fleet_shows_a_vehicle_its_boxes_a_dirty_sensor_and_its_silence(system, server, page, busy_cloud):
    row, token = page.locator("#feed-list tr", has_text="dash-shovel"), server.tokens.create("dash-shovel")
    with Client(system.address, token, max_age_s=10, mounting=Mounting((0, 0, 9))) as client:
        answer = client.detect(busy_cloud)
        with sending(lambda: client.detect(busy_cloud)):
            row.get_by_role("link").click()
            expect(row).to_contain_text("mine-lidar:1, near-lidar:1")
            expect(page.locator("cloud-view")).to_have_attribute(
                "data-drawn", re.compile(f" {len(answer.detections)} boxes")
            )
            expect(page.locator(".drift")).to_contain_text(f"{answer.points:,}")
            expect(row).not_to_contain_text("points than")
        cloud = json.loads(page.locator("#cloud").text_content())
        assert np.subtract(cloud["boxes"][0]["box"][:3], cloud["sensor"]) == pytest.approx(
            answer.detections[0].center
        )
        with sending(lambda: client.detect(busy_cloud[::40])):
            expect(row).to_contain_text("ewer points than")
    # Our own client would not send it.
    covered = DetectRequest(cloud=cloud_message(Cloud.of(busy_cloud[:5000] / 1000)))
    with Server(system.address, token) as plain, sending(lambda: plain.detect(covered)):
        expect(row).to_contain_text("check the sensor")
        expect(page.locator(".headline")).to_have_text("No answer")
    expect(row).to_contain_text("silent")
    expect(page.locator(".headline")).to_contain_text("Old frame")
    page.get_by_role("button", name="Forget").click()
    expect(row).to_have_count(0)


def test_a_robots_picture_shows_and_an_outage_is_not_passed_off_as_live(system, server, page, ways):
    blocked = next(data for data, is_blocked in ways["warehouse"] if is_blocked)
    with TraverseClient(system.address, server.tokens.create("dash-robot"), max_age_s=10) as client:
        answer = client.traverse(blocked)
    page.locator("#feed-list").get_by_text("dash-robot").click()
    expect(page.locator(".headline")).to_contain_text(answer.verdict)
    expect(page.locator(".picture image")).to_be_visible()
    console = system.child("console")
    console.suspend()
    try:
        expect(page.locator("#stale")).to_contain_text("Not live since")
    finally:
        console.resume()
    expect(page.locator("#stale")).to_be_hidden()


def test_a_training_is_started_followed_and_cancelled(page, pushed):
    page.goto("/datasets/dash-lidar")
    page.get_by_text("Train on it").click()
    page.get_by_label("Name").fill("dash-trained")
    page.get_by_label("Minutes").fill("30")
    page.get_by_label("More settings").fill("learning_rte: 0.1")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#complaint")).to_contain_text("did you mean 'learning_rate'")
    page.get_by_label("More settings").fill("")
    page.get_by_label("Minutes").fill("3")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#losses polyline").first).to_be_attached(timeout=180_000)
    expect(page.locator("#state")).to_contain_text(re.compile(r"step \d+, loss"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#state .pill")).to_have_text("cancelled")


def test_a_failed_job_shows_its_cause_as_text_and_is_retried(system, page):
    board = Board(system.store())
    job = board.records.save(
        Job.new(Simulate(world="mine", name="dash-failed", frames=1), "lidar", None), state="running"
    )
    board.settle(job, Outcome(cause=HOSTILE, hopeless=True))
    page.goto("/jobs?state=failed")
    expect(page.locator("#jobs tr").nth(1)).to_contain_text(HOSTILE)
    page.get_by_text(job.id).click()
    expect(page.locator("#log")).to_contain_text(HOSTILE)
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#state")).to_contain_text("It made the recording dash-failed")


@pytest.mark.parametrize(
    ("task", "view", "measure"),
    [
        ("lidar", "cloud-view[data-drawn]", "length (m)"),
        ("camera", ".picture", "width (px)"),
        ("shape", ".picture", "volume"),
        ("traverse", ".picture", "light"),
    ],
)
def test_a_datasets_frames_and_statistics(server, page, pushed, task, view, measure):
    dataset = server.get(Dataset, f"dash-{task}")
    page.goto("/datasets")
    page.get_by_text(dataset.name).click()
    expect(page.locator(view)).to_be_visible()
    expect(page.locator("#measures")).to_contain_text(measure)
    expect(page.locator("#splits tr").nth(1).locator("td").nth(1)).to_have_text(
        str(dataset.splits["train"].frames)
    )
    expect(page.get_by_text(HOSTILE)).to_be_visible()
    page.goto(f"/datasets/{dataset.name}?part=2")
    second = page.locator(".chosen").inner_text()
    page.get_by_text("Previous").click()
    expect(page.get_by_label("Part")).to_have_value("1")
    page.get_by_text("Next").click()
    expect(page.locator(".chosen")).to_have_text(second, use_inner_text=True)


def test_versions_are_scored_promoted_and_rolled_back(server, stored, page, pushed):
    for _ in range(2):
        add_starter_copy(stored, "dash-model")
    server.promote("dash-model:1")
    page.goto("/models")
    page.get_by_role("link", name="dash-model").click()
    expect(page.locator("#versions h2")).to_have_text(["dash-model:2", "dash-model:1"])
    page.get_by_label("Dataset").first.select_option("dash-lidar")
    page.get_by_role("button", name="Evaluate").first.click()
    page.get_by_text("compare versions").click()
    page.get_by_role("link", name="Worst frames").click()
    expect(page.frame_locator("iframe").get_by_role("button", name="Worst 1")).to_be_visible()
    page.get_by_text("Close").click()
    page.get_by_label("even if").check()
    page.get_by_role("button", name="Promote").click()
    eventually(lambda: "dash-model:2" in server.promoted())
    expect(page.locator("#versions tr").nth(1).locator("td").first).to_contain_text("promoted")
    page.get_by_role("button", name="Roll back").click()
    eventually(lambda: "dash-model:1" in server.promoted())
    again = page.request.post(
        "/models/rollback", form={"model": "dash-model:2"}, headers={"origin": page.url}
    )
    assert "nothing was rolled back" in again.text()


def test_each_task_is_tried_on_a_file_and_a_wrong_file_leaves_no_answer(
    server, page, tmp_path, busy_cloud, boat_picture, rock_views
):
    def attempt(name, data):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})
        return page.locator("#tried")

    np.save(tmp_path / "scan.npy", busy_cloud)
    page.goto("/try")
    expect(attempt(f"{HOSTILE}.NPY", (tmp_path / "scan.npy").read_bytes())).to_contain_text(f"{HOSTILE}.NPY")
    expect(page.locator("cloud-view")).to_have_attribute("data-drawn", re.compile(r" [1-9]\d* boxes"))
    attempt("boat.jpg", boat_picture.image_bytes())
    expect(page.locator("#complaint")).to_contain_text("boat.jpg is of an unknown kind")
    expect(page.locator("#tried")).to_be_empty()

    page.get_by_role("link", name="Camera").click()
    page.get_by_label("Model").select_option("harbour-camera:1")
    found = server.picture_detector(["harbour-camera"], None)(boat_picture.image_bytes()).detections
    expect(attempt("boat.jpg", boat_picture.image_bytes()).locator("rect")).to_have_count(len(found))

    page.get_by_role("link", name="Rock shape").click()
    page.get_by_label("Metres per pixel").fill("0.01")
    expect(attempt("rock.png", to_png(rock_views[0].shot().pixels))).to_contain_text("volume (m³)")

    page.get_by_role("link", name="GO or NO GO").click()
    dropped = page.evaluate_handle(
        "bytes => { const held = new DataTransfer(); "
        "held.items.add(new File([Uint8Array.from(bytes)], 'a.png')); return held }",
        list(to_png(np.zeros((64, 64, 3), np.uint8))),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator(".headline")).to_have_text("NO GO, too dark")


def test_what_is_not_there_says_so(page):
    for path, words in (
        ("/datasets/none", "No dataset is named 'none'"),
        ("/models/none", "No model is named 'none'"),
        ("/jobs/none", "There is no job 'none'"),
        ("/jobs?state=odd", "'state' is wrong"),
        ("/nowhere", "There is no such page"),
        ("/?find=nobody", "No vehicle has that name"),
    ):
        page.goto(path)
        expect(page.locator(".empty")).to_contain_text(words)
