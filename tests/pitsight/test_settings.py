import pytest

from pitsight.errors import InputError
from pitsight.settings import read_config
from pitsight_capture.mine.settings import mine_settings


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        ({"lidar": {"line": 64}}, "'lidar.line'; did you mean 'lines'"),
        ({"zzz": 1}, "'zzz'; the keys there are preset"),
        ({"frames": 0}, "'frames' is wrong"),
        ({"clutter": float("nan")}, "'clutter' is wrong"),
        ({"excavators": [5, 2]}, "'excavators' is wrong: give the lower end first"),
        ({"excavators": [3]}, r"'excavators' is wrong: .*\[low, high\]"),
        ({"lidar": 5}, "'lidar' is wrong"),
        ({"preset": "moon"}, "no preset 'moon'"),
        ({"preset": "paper", "haul_trucks": [1, 2]}, "takes no 'haul_trucks'"),
        ({1: 2}, "wrong"),
    ],
)
def test_a_wrong_setting_is_named(values, sentence):
    with pytest.raises(InputError, match=sentence):
        mine_settings(values)


def test_options_win_over_the_file_which_wins_over_the_preset(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes("\ufeffpreset: Paper\r\nframes: 5\r\nclutter: 0.5\r\nseed: 3\r\n".encode())
    settings = mine_settings(read_config(path, frames=7, seed=None))
    assert (settings.frames, settings.seed, settings.clutter, settings.excavators) == (7, 3, 0.5, (6, 6))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: 1\nb: [", "line 2"), ("- 1", "key: value"), pytest.param("#" * 2**21, "too large", id="huge")],
)
def test_a_bad_file_is_explained(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_config(tmp_path / "a.yaml")
