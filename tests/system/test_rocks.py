"""Rocks through the real services and Triton."""

import numpy as np
import pytest
import torch
import trimesh

import pitsight
from pitsight import NoAnswerError, RockClient
from pitsight.errors import BlindError, ForbiddenError, InputError
from pitsight.items import Model
from pitsight_console import Server
from pitsight_training.model_files import read_weights
from tests.support.zero123 import save_zero123

pytestmark = pytest.mark.system

ASKED = {"metres_per_pixel": 0.01, "density_kg_m3": 2700, "limits": {"length": 5}}


def test_triton_gives_the_local_measures_and_views(system, server, rock_views):
    pixels, local, served = (
        rock_views[10].shot().pixels,
        pitsight.load_model("ore-shape"),
        server.rock_reader(),
    )
    before = system.metric("inference", "pitsight_detect_seconds_count", model="ore-shape:1")
    answer = served.measure(pixels, **ASKED)
    assert system.metric("inference", "pitsight_detect_seconds_count", model="ore-shape:1") == before + 1
    assert (answer.oversize, answer.mass_kg) == (
        "no",
        pytest.approx(local.measure(pixels, **ASKED).mass_kg, rel=1e-3),
    )
    (here,), (there,) = (reader.views(pixels, [(30, 20)]) for reader in (local, served))
    assert abs(here.on_white() - there.on_white()).mean() < 1e-3
    with pytest.raises(BlindError, match="No rock"):
        served.measure(np.zeros((64, 64, 3), np.uint8))
    with pytest.raises(InputError, match="cannot measure a rock"):
        server.rock_reader("mine-camera").measure(pixels)


def test_a_vehicle_measures_on_board_too_but_gets_no_views(system, server, link, rock_views, tmp_path):
    pixels, token = rock_views[10].shot().pixels, server.tokens.create("rock-shovel", "vehicle")
    with Server(system.address, token) as vehicle, pytest.raises(ForbiddenError, match="operator's token"):
        vehicle.rock_reader().views(pixels, [(30, 20)])
    with RockClient(link.address, token, on_board=tmp_path / "models") as client:
        assert client.pull() == ["ore-shape:1"]
        served = client.measure(pixels, **ASKED)
        link.close()
        own = client.measure(pixels, **ASKED)
        with pytest.raises(NoAnswerError, match="No rock"):
            client.measure(np.zeros((64, 64, 3), np.uint8))
    assert (served.on_board, own.on_board, own.volume_m3) == (
        False,
        True,
        pytest.approx(served.volume_m3, rel=1e-3),
    )


def test_a_mesh_is_a_job_on_the_inference_queue(server, rock_views, tmp_path):
    answer = server.reconstruct(rock_views[10].shot().pixels, tmp_path / "out", **ASKED)
    assert trimesh.load_mesh(tmp_path / "out" / "rock.glb").volume == pytest.approx(
        answer.volume_m3, rel=1e-3
    )
    assert (tmp_path / "out" / "views" / "transforms.json").exists()
    assert [job.state for job in server.jobs.all() if job.step == "reconstruct"] == ["succeeded"]


def test_zero123_is_fine_tuned_and_served(server, rock_views, tmp_path, monkeypatch):
    monkeypatch.setattr("pitsight.inputs.PART_BYTES", 100_000)
    parts = save_zero123(tmp_path / "zero123")
    training = {"weights": str(tmp_path / "zero123"), "batch": 8, "learning_rate": 0.01, "sampling_steps": 2}
    evaluation = server.pipeline("ore", "blasted", frames=9, steps=1, config={"train": training})
    assert (evaluation.model, evaluation.frames) == ("blasted:1", 3)
    weights = read_weights(server.files(model := server.get(Model, "blasted")), model)
    assert torch.equal(weights["diffusion.vae.decoder.conv_out.bias"], parts["vae"].decoder.conv_out.bias)
    assert not torch.equal(weights["diffusion.denoiser.unet.conv_out.bias"], parts["unet"].conv_out.bias)
    server.promote("blasted:1")
    (view,) = server.rock_reader("blasted").views(rock_views[0].shot().pixels, [(30, 20)])
    assert view.pixels.shape == (64, 64, 4)
