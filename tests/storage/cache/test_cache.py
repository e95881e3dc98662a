import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from blastradius.model.errors import BlastradiusError
from blastradius.storage.cache.folder import MEGABYTE, cache_folder, clear, our_files
from blastradius.storage.cache.store import Cache

VALUES = {f"key{number}": random.Random(number).randbytes(100 * number) for number in range(40)}


def fill(digest="one", values=VALUES):
    with Cache.open(digest) as cache:
        for key, value in values.items():
            cache.save(key, value)


def stored(digest="one", keys=VALUES):
    with Cache.open(digest) as cache:
        return {key: value for key in keys if (value := cache.load(key)) is not None}


def database():
    (file,) = our_files(cache_folder())
    return file


def python(script):
    return subprocess.Popen([sys.executable, "-P", "-c", script], stdout=subprocess.PIPE, text=True)


def test_values_outlive_the_run_under_their_digest_only():
    fill()
    assert stored() == VALUES
    assert stored("two") == {}


def test_a_value_can_be_loaded_before_it_is_written():
    with Cache.open("one") as cache:
        cache.save("key", b"value")
        assert cache.load("key") == b"value"
        assert not our_files(cache_folder())


def test_a_disabled_cache_neither_reads_nor_writes():
    fill()
    before = database().read_bytes()
    with Cache.open("one", enabled=False) as cache:
        assert cache.load("key1") is None
        cache.save("new", b"value")
    assert database().read_bytes() == before


def test_a_warm_run_writes_nothing():
    fill()
    before = database().stat().st_mtime_ns
    stored()
    assert database().stat().st_mtime_ns == before


def test_the_folder_can_be_restored_elsewhere(tmp_path, monkeypatch):
    fill()
    shutil.copytree(os.environ["BLASTRADIUS_CACHE_DIR"], tmp_path / "a ?#% b")
    clear(cache_folder())
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(tmp_path / "a ?#% b"))
    assert stored() == VALUES


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms have other cache folders")
@pytest.mark.parametrize(("xdg", "below"), [("{}/xdg", "xdg"), ("relative", ".cache"), ("", ".cache")])
def test_the_default_folder_is_the_users(tmp_path, monkeypatch, xdg, below):
    monkeypatch.delenv("BLASTRADIUS_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", xdg.format(tmp_path))
    fill()
    assert database().is_relative_to(tmp_path / below / "blastradius")


def test_damage_to_any_byte_is_a_miss_and_heals():
    fill()
    file = database()
    intact = file.read_bytes()
    chance = random.Random(1)
    misses = 0
    for position in [*range(100), *range(3850, 4096, 3), *chance.sample(range(len(intact)), 100)]:
        damaged = bytearray(intact)
        damaged[position] ^= chance.randrange(1, 256)
        file.write_bytes(damaged)
        found = stored()
        assert found.items() <= VALUES.items(), position
        misses += found != VALUES
        fill()
        fill()
        assert stored() == VALUES, position
    assert misses


@pytest.mark.parametrize("length", [0, 50, 5000])
def test_a_truncated_file_is_replaced_in_the_same_run(length):
    fill()
    os.truncate(database(), length)
    with Cache.open("one") as cache:
        assert cache.load("key1") is None
        cache.save("key1", VALUES["key1"])
    assert stored() == {"key1": VALUES["key1"]}


def test_a_row_under_the_wrong_key_is_a_miss():
    fill()
    with closing(sqlite3.connect(database())) as connection, connection:
        connection.execute("UPDATE entries SET key = 'other' WHERE key = 'key1'")
    assert stored(keys=["other"]) == {}


def test_a_folder_that_cannot_be_made_costs_only_the_cache(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("mine")
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(tmp_path / "file"))
    fill()
    assert stored() == {}
    assert (tmp_path / "file").read_text() == "mine"


def test_a_read_only_folder_is_still_read(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", folder)
        fill(values={"old": b"value"})
        for path in (database(), cache_folder(), folder):
            os.chmod(path, 0o555)
        reader = python("""
import os
from blastradius.storage.cache.store import Cache
if os.geteuid() == 0:  # root may write anywhere
    os.setuid(65534)
for _ in range(2):
    with Cache.open("one") as cache:
        print(cache.load("old"), cache.load("new"))
        cache.save("new", b"value")
""")
        assert reader.communicate()[0] == "b'value' None\n" * 2
        assert reader.returncode == 0


def test_a_full_disk_loses_only_the_new_values():
    fill()
    writer = python(f"""
import resource
from blastradius.storage.cache.store import Cache
resource.setrlimit(resource.RLIMIT_FSIZE, ({database().stat().st_size + 9000},) * 2)
with Cache.open("one") as cache:
    cache.save("large", bytes(5_000_000))
""")
    writer.communicate()
    assert writer.returncode == 0
    assert stored(keys=[*VALUES, "large"]) == VALUES


def test_a_locked_file_is_a_miss_and_is_left_alone():
    fill()
    with closing(sqlite3.connect(database())) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert stored() == {}
    assert stored() == VALUES


def test_a_writer_that_is_killed_loses_nothing_older():
    fill()
    for pause in (0.0, 0.01, 0.04):
        with python("""
import os
from blastradius.storage.cache.store import Cache
cache = Cache.open("one")
while True:
    for number in range(100):
        cache.save(f"noise{number}", os.urandom(50_000))
    print(flush=True)
    cache.flush()
""") as writer:
            writer.stdout.readline()
            time.sleep(pause)
            writer.kill()
        assert stored() == VALUES


def test_one_object_serves_several_threads():
    fill()
    with Cache.open("one") as cache, ThreadPoolExecutor(1) as other_thread:
        assert cache.load("key1") == VALUES["key1"]
        assert other_thread.submit(cache.load, "key2").result() == VALUES["key2"]


def test_writing_goes_on_after_another_run_clears():
    fill()
    with Cache.open("one") as cache:
        cache.load("key1")
        clear(cache_folder())
        cache.save("key2", VALUES["key2"])
    assert stored() == {"key2": VALUES["key2"]}


def test_the_least_recently_used_goes_first(monkeypatch):
    monkeypatch.setenv("BLASTRADIUS_CACHE_MAX_MB", "1")
    keys = ["used", "idle", "new"]
    for day, key in enumerate(keys):
        monkeypatch.setattr(time, "time", lambda day=day: day * 86_400)
        stored(keys=["used"])
        fill(values={key: bytes(380_000)})
    assert list(stored(keys=keys)) == ["used", "new"]
    assert sum(our_files(cache_folder()).values()) <= MEGABYTE


def test_old_digests_go_before_anything_current(monkeypatch):
    monkeypatch.setenv("BLASTRADIUS_CACHE_MAX_MB", "1")
    fill("current", {"first": bytes(400_000)})
    fill("old", {"first": bytes(400_000)})
    fill("current", {"second": bytes(400_000)})
    assert len(stored("current", ["first", "second"])) == 2
    assert stored("old", ["first"]) == {}


@pytest.mark.parametrize("bound", ["lots", "-1", "nan", "1e999"])
def test_a_wrong_bound_is_explained(monkeypatch, bound):
    monkeypatch.setenv("BLASTRADIUS_CACHE_MAX_MB", bound)
    with pytest.raises(BlastradiusError, match=r"BLASTRADIUS_CACHE_MAX_MB.*megabytes"):
        Cache.open("one")


def test_a_cache_inside_a_repository_works_and_stays_out_of_git(repo, monkeypatch):
    repo.commit({"cache/.gitkeep": ""})
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(repo.path / "cache"))
    fill()
    assert stored() == VALUES
    assert repo.git("status", "--porcelain") == ""


def test_a_cache_that_the_repository_ships_is_neither_read_nor_written(repo, monkeypatch):
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(repo.path / "cache"))
    fill()
    repo.git("add", "-f", "cache")
    repo.commit()
    fill(values={"new": b"value"})
    assert stored() == {}
    assert repo.git("status", "--porcelain") == ""


def test_a_shipped_link_does_not_choose_the_cache(repo, monkeypatch):
    fill()
    (repo.path / "cache").symlink_to(os.environ["BLASTRADIUS_CACHE_DIR"])
    monkeypatch.setenv("BLASTRADIUS_CACHE_DIR", str(repo.path / "cache"))
    assert stored() == VALUES
    repo.commit()
    assert stored() == {}
