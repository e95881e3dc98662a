import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from blastradius.storage.cache.folder import cache_folder, clear, our_files
from blastradius.storage.cache.store import Cache
from blastradius.storage.cache.word_index import WordIndex

# Numbers among the words, because the stored form holds numbers too.
VOCABULARY = [b"0", b"1", b"get", b"get_user", "größe".encode(), *(b"w%d" % n for n in range(900))]
QUERIES = [*VOCABULARY[:25], b"absent", b"ge", b"", b"get 0"]


def words(blob):
    chance = random.Random(blob)
    return {*chance.sample(VOCABULARY[:25], 3), *chance.sample(VOCABULARY, 12)}


class Source:
    def __init__(self):
        self.asked = []

    def __call__(self, blobs):
        self.asked.extend(blobs)
        return ((blob, words(blob)) for blob in blobs)


def named(count, start=0):
    return {f"{number:040x}" for number in range(start, start + count)}


def assert_exact(index, blobs):
    truth = {blob: words(blob) for blob in blobs}
    for word in QUERIES:
        assert index.blobs_with(word) == {blob for blob in blobs if word in truth[blob]}


def run(blobs, enabled=True):
    """Checks one run's answers, and returns the blobs that it had to read."""
    source = Source()
    with Cache.open("digest", enabled) as cache:
        assert_exact(WordIndex(cache, blobs, source), blobs)
    return source.asked


def sql(statement):
    (file,) = our_files(cache_folder())
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_only_new_blobs_are_read():
    assert sorted(run(named(100))) == sorted(named(100))
    assert run(named(100)) == []
    assert run(named(50)) == []
    assert sorted(run(named(100, start=3))) == sorted(named(3, start=100))


def test_nothing_is_read_before_the_first_question():
    source = Source()
    WordIndex(Cache.open("digest"), named(5), source)
    assert source.asked == []


@pytest.mark.parametrize("count", [0, 100])
def test_the_same_answers_come_from_memory(count):
    assert len(run(named(count), enabled=False)) == count
    assert not our_files(cache_folder())


def test_more_blobs_than_one_segment_holds():
    assert len(run(named(4200))) == 4200
    assert run(named(4200)) == []


def test_two_indexes_of_one_run_share_their_work():
    source = Source()
    with Cache.open("digest") as cache:
        for blobs in (named(100), named(101)):
            assert_exact(WordIndex(cache, blobs, source), blobs)
    assert len(source.asked) == 101


def test_a_blob_that_could_not_be_read_is_not_remembered_as_empty():
    with Cache.open("digest") as cache:
        WordIndex(cache, named(5), lambda blobs: Source()(blobs[1:])).blobs_with(b"get")
    assert run(named(5)) == [min(named(5))]


def test_a_long_history_stays_exact_and_compact():
    chance = random.Random(2)
    blobs = named(100)
    read = len(run(blobs))
    for step in range(150):
        blobs = blobs - {chance.choice(sorted(blobs))} | named(1, start=1000 + step)
        read += len(run(blobs))
    assert read < 1000
    assert sql("SELECT count(DISTINCT key) FROM entries")[0][0] < 30
    run(blobs)
    assert run(blobs) == []


def test_edits_to_one_file_do_not_pile_up():
    for step in range(120):
        run(named(10) | named(1, start=1000 + step))
    assert sql("SELECT count(DISTINCT key) FROM entries")[0][0] < 70


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize("damage", ["DELETE FROM entries", "UPDATE entries SET value = x'0a'"])
def test_a_lost_row_is_rebuilt(damage, part):
    run(named(100))
    sql(f"{damage} WHERE part = {part}")
    assert len(run(named(100))) == 100
    assert run(named(100)) == []


def test_random_damage_never_changes_an_answer():
    run(named(60))
    (file,) = our_files(cache_folder())
    intact = file.read_bytes()
    chance = random.Random(3)
    for _ in range(150):
        damaged = bytearray(intact)
        for position in chance.sample(range(len(intact)), 4):
            damaged[position] ^= chance.randrange(1, 256)
        file.write_bytes(damaged)
        run(named(60))


def test_clearing_in_the_middle_of_a_run():
    run(named(100))
    with Cache.open("digest") as cache:
        index = WordIndex(cache, named(100), Source())
        index.blobs_with(b"get")
        cache.flush()
        clear(cache_folder())
        assert_exact(index, named(100))


def test_runs_that_evict_and_clear_beside_each_other(monkeypatch):
    monkeypatch.setenv("BLASTRADIUS_CACHE_MAX_MB", "0.06")
    script = """
import random, sys
from tests.storage.cache.test_word_index import cache_folder, clear, named, run
chance = random.Random(sys.argv[1])
for _ in range(40):
    run(named(80, start=chance.randrange(600)))
    if chance.random() < 0.1:
        clear(cache_folder())
"""
    root = Path(__file__).parents[3]
    runs = [subprocess.Popen([sys.executable, "-c", script, seed], cwd=root) for seed in "123"]
    assert [process.wait() for process in runs] == [0, 0, 0]
