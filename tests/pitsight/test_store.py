"""The contract of every store."""

import pytest

from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.store import FolderStore


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "store")


def test_put_replaces_and_put_new_does_not(store):
    store.put_new("a/b", b"1")
    store.put("a/b", b"2")
    with pytest.raises(ConflictError):
        store.put_new("a/b", b"3")
    assert store.get("a/b") == b"2"
    assert store.keys("a") == ["a/b"]


def test_a_copy_is_independent(store):
    store.put("a/b", b"1")
    store.copy("a/b", "c/d")
    store.put("a/b", b"2")
    store.delete("a")
    assert store.get("c/d") == b"1"
    with pytest.raises(NotFoundError):
        store.get("a/b")


def test_prefixes_end_at_a_slash(store):
    for key in ("a/1", "a/x/2", "ab/3"):
        store.put(key, b"")
    assert store.keys("a") == ["a/1", "a/x/2"]
    store.delete("a")
    store.delete("never")
    assert (store.keys("a"), store.exists("ab/3")) == ([], True)


@pytest.mark.parametrize("key", ["../x", "/x", "a/../../x", "a//b", "a\\b", ""])
def test_no_key_leaves_the_store(store, key):
    with pytest.raises(InputError):
        store.put(key, b"")


def test_a_failed_write_keeps_the_old_value(store, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    store.put("a/b", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.put("a/b", b"new")
    assert store.get("a/b") == b"old"
    assert [path.name for path in store.path("a").iterdir()] == ["b"]
