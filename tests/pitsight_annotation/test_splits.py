from collections import Counter
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from pitsight_annotation.splits import SplitSettings, split_lone_site, split_of_site


def test_three_sites_fill_every_split_and_many_follow_the_shares():
    splits = [split_of_site(index, SplitSettings()) for index in range(100)]
    assert splits[:3] == ["train", "test", "val"]
    assert Counter(splits) == {"train": 75, "test": 15, "val": 10}


def test_a_split_with_no_share_gets_no_site():
    assert {split_of_site(index, SplitSettings(val=0, test=1)) for index in range(9)} == {"test"}


@given(st.integers(30, 3000))
def test_a_lone_site_splits_into_blocks_with_gaps(frames):
    splits = split_lone_site(frames, SplitSettings())
    assert len(splits) == frames
    assert [split for split, _ in groupby(splits)] == ["train", None, "val", None, "test"]


def test_too_few_frames_stay_whole():
    assert split_lone_site(5, SplitSettings()) == ["train"] * 5
