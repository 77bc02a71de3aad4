"""The cache stays within its limit, and loses neither an entry that is in use nor a file that is not its own."""

import os
import subprocess
import sys

import pytest

import brakebench as bb
from brakebench._support import cache
from brakebench._support.cache_locks import LOCK_FILE

USER = """
import sys
from brakebench._support import cache
for name in sys.argv[1:]:
    cache.entry(name, cache.digest(name), lambda folder: (folder / "data").write_bytes(bytes(100_000)))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAKEBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BRAKEBENCH_CACHE_LIMIT", "350 kB")  # three entries
    return tmp_path / "cache"


def user(*names):
    """A process that has used these entries, and runs until the end of its `with` block."""
    process = subprocess.Popen([sys.executable, "-c", USER, *names], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def use(*names):
    user(*names).communicate()


def kept(folder):
    return "".join(sorted(entry.name[0] for entry in folder.glob("?-*")))


def test_the_least_recently_used_go_first(folder):
    use("a", "b", "c")
    for age, name in enumerate("cba"):
        os.utime(*folder.glob(f"{name}-*"), (1000 - age, 1000 - age))
    use("a")
    use("d")
    assert kept(folder) == "acd"
    assert bb.cache_info() == (folder.resolve(), 3, pytest.approx(300_000, abs=200), 350_000)


def test_an_entry_stays_until_its_last_user_has_ended_even_by_a_kill(folder):
    with user("a", "b") as first, user("b"):
        use("c", "d", "e")
        assert kept(folder) == "abcde"
        assert bb.clear_cache().entries == 2
        first.kill()
        first.wait()
        bb.clear_cache()
        assert kept(folder) == "b"
    assert bb.clear_cache().size == 0
    assert [path.name for path in folder.iterdir()] == [LOCK_FILE]


def test_a_process_keeps_its_own_entries(folder):
    entry = cache.entry("a", cache.digest("a"), lambda new: (new / "data").touch())
    assert bb.clear_cache().entries == 1 and (entry / "data").exists()


def test_the_command_clears_only_our_own_entries(folder, cli):
    hexadecimal = cache.digest("any")
    theirs = {
        "notes.txt": "mine",
        f"file-{hexadecimal}": "mine",
        f"run-{hexadecimal}/data": "mine",
        f"app-{hexadecimal}/manifest.json": '{"name": "mine"}',
        f"list-{hexadecimal}/manifest.json": "[1]",
        "a copy/manifest.json": f'{{"data": "{hexadecimal}"}}',
        "building-plans.tmp/floor": "mine",
    }
    for name, text in theirs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime((folder / name).parent, (0, 0))
    use("a", "b")
    assert "Entries: 2\nSize:    0.2 MB" in cli("cache").stdout
    assert "Freed:   0.2 MB" in cli("cache", "--clear").stdout
    left = {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}
    assert left == {**theirs, LOCK_FILE: ""}


@pytest.mark.parametrize("text", ["500", "-1 GB", "much", "1,5 GB"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, text):
    monkeypatch.setenv("BRAKEBENCH_CACHE_LIMIT", text)
    with pytest.raises(bb.InputError, match="BRAKEBENCH_CACHE_LIMIT is"):
        bb.cache_info()
