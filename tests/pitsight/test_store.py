"""The contract of every store."""

import io
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from minio import Minio

from pitsight.errors import ConflictError, DamagedError, InputError, NotFoundError
from pitsight.s3 import CHECKSUM
from pitsight.store import FolderStore


@pytest.fixture(params=["folder", pytest.param("minio", marks=pytest.mark.system)])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStore(tmp_path / "store")
    store = request.getfixturevalue("system").store(bucket=uuid.uuid4().hex)
    store.create_bucket()
    return store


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


def test_a_failed_write_keeps_the_old_value(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    store = FolderStore(tmp_path)
    store.put("a/b", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.put("a/b", b"new")
    assert store.get("a/b") == b"old"
    assert [path.name for path in store.path("a").iterdir()] == ["b"]


def test_folders_are_the_names_with_keys_below(store):
    for key in ("a/1", "a/x/2", "a/y/z/3", "ab/w/4"):
        store.put(key, b"")
    store.delete("a/x/2")
    assert (store.folders("a"), store.folders("never")) == (["y"], [])


def test_of_many_rivals_one_writes_and_a_lock_loses_no_update(store):
    def compete(number):
        with store.lock("count"):
            store.put("count", store.get("count") + b"+")
        with suppress(ConflictError):
            store.put_new("first", bytes([number]))
            return bytes([number])

    store.put("count", b"")
    with ThreadPoolExecutor(8) as pool:
        winners = list(filter(None, pool.map(compete, range(16))))
    assert (winners, store.get("count")) == ([store.get("first")], b"+" * 16)


@pytest.mark.system
def test_minio_notices_bytes_that_have_changed(system):
    store, address = system.store(), system.address_of("minio")
    store.put("checked", b"sound")
    client = Minio(address, "pitsight", system.secrets["minio"], secure=False)
    checksum = {CHECKSUM: client.stat_object("pitsight", "checked").metadata[CHECKSUM]}
    client.put_object("pitsight", "checked", io.BytesIO(b"found"), 5, metadata=checksum)
    with pytest.raises(DamagedError):
        store.get("checked")
