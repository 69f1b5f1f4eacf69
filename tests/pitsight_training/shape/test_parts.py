import numpy as np
import pytest
import safetensors.torch
import torch
from skimage.metrics import structural_similarity

from pitsight.errors import InputError, UnavailableError
from pitsight_console.checkpoints import read_checkpoint
from pitsight_training.shape import evaluation
from pitsight_training.shape.diffusion import COMPACT_DESIGN, Diffusion, Encoder
from pitsight_training.shape.diffusion_stage import ssim_loss
from pitsight_training.shape.likeness import psnr_and_ssim
from pitsight_training.shape.posing import posed_count
from pitsight_training.shape.settings import training_settings
from pitsight_training.shape.zero123 import read_zero123
from tests.support.zero123 import save_zero123


def test_the_ssim_loss_is_scikit_images():
    first, change = np.random.default_rng(0).normal(size=(2, 2, 3, 16, 16))
    second = first + 0.5 * change
    expected = [
        1 - structural_similarity(a, b, channel_axis=0, data_range=8, use_sample_covariance=False)
        for a, b in zip(first, second, strict=True)
    ]
    assert ssim_loss(torch.tensor(first), torch.tensor(second)).numpy() == pytest.approx(expected, abs=1e-6)


def test_the_compact_model_is_the_papers():
    diffusion = Diffusion(COMPACT_DESIGN)
    assert Encoder(diffusion.vae)(torch.zeros(1, 3, 128, 128)).shape[2:] == (32, 32)
    assert len(diffusion.scheduler.alphas_cumprod) == 1000


def test_the_white_frame_does_not_count_for_the_rock_alone():
    true, is_rock = np.ones((40, 40, 3)), np.zeros((40, 40), bool)
    is_rock[10:30, 10:30] = True
    scores = psnr_and_ssim(true - 0.1 * is_rock[..., None], true, is_rock)
    assert (scores["rock_psnr"], scores["psnr"]) == pytest.approx((20, 26.02), abs=0.01)


def test_true_views_can_be_posed_and_copies_cannot(rocks):
    counts = []
    for shots in ([view.shot() for view in rock.views()] for rock in rocks[:4]):
        cameras, pictures = [shot.camera for shot in shots[::-1]], [shot.on_white() for shot in shots[::-1]]
        counts.append((posed_count(pictures, cameras), posed_count(pictures[:1] * len(shots), cameras)))
    true, copied = np.sum(counts, axis=0)
    assert true > copied + 3


def test_a_report_says_when_lpips_cannot_be_had(monkeypatch):
    def offline():
        raise UnavailableError("VGG-16 cannot be downloaded")

    monkeypatch.setattr(evaluation, "load_lpips", offline)
    assert evaluation._lpips(True) == (None, ["LPIPS was not measured, as VGG-16 cannot be downloaded."])


def test_an_old_checkpoint_loads_as_a_new_one(tmp_path):
    parts = save_zero123(tmp_path)
    (file,) = (tmp_path / "vae").glob("*.safetensors")
    weights = safetensors.torch.load(file.read_bytes())
    torch.save(
        {
            name.replace(".to_q.", ".query.").replace(".to_out.0.", ".proj_attn."): value
            for name, value in weights.items()
        },
        file.with_suffix(".bin"),
    )
    file.unlink()
    (tmp_path / "cc_projection").rename(tmp_path / "clip_camera_projection")
    loaded = read_zero123(read_checkpoint(".", tmp_path, False), "old")
    assert all(
        torch.equal(value, loaded.vae.state_dict()[name]) for name, value in parts["vae"].state_dict().items()
    )
    assert torch.equal(loaded.denoiser.projection.weight, parts["cc_projection"].weight)


def test_a_hub_name_is_fetched_only_for_zero123(tmp_path, monkeypatch):
    save_zero123(folder := tmp_path / "snapshot")
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, allow_patterns: {"a/zero123": folder}[name]
    )
    assert read_checkpoint("a/zero123", tmp_path, True) == read_checkpoint("snapshot", tmp_path, False)
    with pytest.raises(InputError, match="only --recipe zero123 downloads"):
        read_checkpoint("a/zero123", tmp_path, False)
    with pytest.raises(UnavailableError, match="hub does not give it"):
        read_checkpoint("a/other", tmp_path, True)


def test_a_bad_checkpoint_names_its_cause(tmp_path):
    save_zero123(tmp_path)
    (file,) = (tmp_path / "unet").glob("*.safetensors")
    file.write_bytes(file.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged, or not a Zero123"):
        read_zero123(read_checkpoint(".", tmp_path, False), "cut")
    file.unlink()
    with pytest.raises(InputError, match="lacks the files of 'unet'"):
        read_checkpoint(".", tmp_path, False)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"recipe": "zero123"}, "needs --weights"),
        ({"stages": {"lift": 1}}, "every stage"),
        ({"guidance": 3}, "zero123 recipe"),
    ],
)
def test_settings_that_cannot_work_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        training_settings(values, None)
