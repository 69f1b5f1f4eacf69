from collections import Counter

from pitsight_annotation.splits import SplitSettings, split_of_site


def test_three_sites_fill_every_split_and_many_follow_the_shares():
    splits = [split_of_site(index, SplitSettings()) for index in range(100)]
    assert splits[:3] == ["train", "test", "val"]
    assert Counter(splits) == {"train": 75, "test": 15, "val": 10}


def test_a_split_with_no_share_gets_no_site():
    assert {split_of_site(index, SplitSettings(val=0, test=1)) for index in range(9)} == {"test"}
