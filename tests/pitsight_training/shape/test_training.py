import json
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional

from pitsight.shape.views import Conditions
from pitsight_training.shape.diffusion import CLIP_DEVIATION, CLIP_MEAN
from tests.support.zero123 import save_zero123

pytestmark = pytest.mark.system

STUDY = """
models: {first: {train: rocks, steps: 60, batch: 8}}
train: rocks
test: rocks
seeds: [0]
evaluate: {sources: 4, posing: true}
figure: PSNR all
variants: {starter: {base: ore-shape, steps: 2, batch: 8, ssim_weight: 0}}
"""


def test_a_study_trains_every_stage_from_scratch_and_fine_tunes_the_starter(quarry, tmp_path):
    (file := tmp_path / "rocks.yaml").write_text(STUDY)
    study = quarry.study(file, tmp_path / "out")
    header, row = study.table()
    assert float(row[header.index("PSNR all")]) == pytest.approx(
        study.scores("starter", "rocks")[0], abs=0.01
    )
    assert {"volume error", "views posed", "SSIM all"} <= set(header)
    first = quarry.load_model("first").model
    history = json.loads(quarry.store.get(first.key("history.json")))
    for term in ("outline", "depths", "picture"):
        values = [row[term] for row in history if term in row]
        assert values[-1] < values[0]
    assert {"noise MSE", "noise SSIM"} <= history[-1].keys()
    assert not first.predictor["is_calibrated"]


def test_zero123_gives_diffusers_own_picture(quarry, rock_views, tmp_path):
    parts = save_zero123(folder := tmp_path / "zero123")
    loaded = quarry.train("rocks", name="zero", weights=folder, steps=0, config={"sampling_steps": 4})
    source, camera = rock_views[3].shot(), rock_views[9].camera
    (made,) = quarry.load_model("zero").generate(source, [camera])

    given = Conditions.of(source.resized(64), [camera.resized(0.5)], None)
    vae, unet, scheduler = parts["vae"], parts["unet"], parts["scheduler"]
    scheduler = type(scheduler).from_config(
        scheduler.config, timestep_spacing="trailing", set_alpha_to_one=True
    )
    scheduler.set_timesteps(4)
    with torch.no_grad():
        picture = torch.tensor(given.source[None])
        small = functional.interpolate(picture, 28, mode="bicubic", align_corners=True)
        embedding = parts["image_encoder"](
            (small - torch.tensor(CLIP_MEAN).view(3, 1, 1)) / torch.tensor(CLIP_DEVIATION).view(3, 1, 1)
        ).image_embeds
        context = parts["cc_projection"](torch.cat([embedding, torch.tensor(given.poses[:, :4])], dim=1))[
            :, None
        ]
        condition = vae.encode(2 * picture - 1).latent_dist.mode()
        latents = torch.tensor(np.random.default_rng(0).standard_normal(condition.shape, np.float32))
        for step in scheduler.timesteps:
            told, untold = (
                unet(torch.cat([latents, keep * condition], dim=1), step, keep * context).sample
                for keep in (1, 0)
            )
            latents = scheduler.step(untold + 3 * (told - untold), step, latents).prev_sample
        expected = (vae.decode(latents / vae.config.scaling_factor).sample / 2 + 0.5).clamp(0, 1)
    assert expected.std() > 0.05
    assert abs(made - expected[0].permute(1, 2, 0).numpy()).mean() < 3e-3

    assert (loaded.lineage.base, loaded.lineage.recipe) == ("zero123", "zero123")


def test_the_report_shows_the_model_beside_both_baselines(quarry, page):
    evaluation = quarry.evaluate("ore-shape", "rocks", split="all", sources=12)
    model, copy, mean = (row for row in evaluation.rows if row["view_change"] == "all")
    assert (model["pairs"], model["lpips"]) == (24, None)
    assert model["psnr"] > max(copy["psnr"], mean["psnr"]) > mean["rock_psnr"]
    page.goto(Path(evaluation.report).as_uri())
    text = page.inner_text("body")
    assert all(
        part in text
        for part in ("LPIPS was not measured", "mean image", f"{model['psnr']:.2f}", "area^1.5 rule")
    )
    page.locator("#chart-2 .trace").first.wait_for(state="attached")
    assert page.locator(".gallery img").count() >= 10
