import io
import pickle

import numpy as np
import pytest
import torch

from pitsight_training.torch_files import read_torch_file

both_formats = pytest.mark.parametrize("is_zip", [True, False])


def _saved(content, is_zip):
    torch.save(content, file := io.BytesIO(), _use_new_zipfile_serialization=is_zip)
    return file.getvalue()


@both_formats
def test_views_types_and_scalars_come_back(is_zip):
    grid = torch.arange(24.0).reshape(4, 6)
    state = {"grid": grid, "view": grid[1:, ::2].T, "half": grid.half(), "count": torch.tensor(7)}
    state |= {"rng": torch.get_rng_state(), "mask": grid > 3, "own": torch.nn.Parameter(grid.bfloat16())}
    content = {"state": state | torch.nn.BatchNorm1d(2).state_dict(), "lr": np.float64(0.1), "epoch": 3}
    back = read_torch_file(io.BytesIO(_saved(content, is_zip)))
    torch.testing.assert_close(back["state"], content["state"], rtol=0, atol=0)
    assert back["epoch"] == 3


@both_formats
def test_code_is_not_run(is_zip, tmp_path):
    class Maker:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(pickle.UnpicklingError):
        read_torch_file(io.BytesIO(_saved({"weight": Maker()}, is_zip)))
    assert not (tmp_path / "made").exists()


def test_a_cut_file_is_not_read_as_fewer_weights():
    with pytest.raises(EOFError):
        read_torch_file(io.BytesIO(_saved({"weight": torch.ones(9)}, is_zip=False)[:-4]))
