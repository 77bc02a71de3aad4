"""The cache may be damaged, shared, read-only, full or gone. The FMUs that come from it are always the same."""

import shutil
import signal

import pytest
from acceptance.hard_use.mishaps import (
    SHORT,
    call,
    capped,
    contents,
    finish,
    names,
    needs_linux,
    needs_posix,
    obey_permissions,
    signal_at,
    start,
)
from fmu_driver import needs_pythonfmu

from brakebench._support import cache
from brakebench._support.cache_locks import LOCK_FILE


def files_in(folder):
    return [file for file in folder.rglob("*") if file.is_file()]


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """The folder in which two commands at once built one small FMU, into an empty cache."""
    folder = tmp_path_factory.mktemp("together")
    env = {"BRAKEBENCH_CACHE": folder / "cache"}
    for process in [start(folder, "build", "road", "--out", out, env=env) for out in ("one", "two")]:
        finish(process)
    return folder


@pytest.fixture
def rebuild(first_runs, tmp_path):
    """Builds that FMU with `tmp_path/cache`, which starts as a copy. A success must give the same bytes."""
    shutil.copytree(first_runs / "cache", tmp_path / "cache")

    def build(status=0, **options):
        errors = call(tmp_path, "build", "road", env={"BRAKEBENCH_CACHE": tmp_path / "cache"}, status=status, **options)
        assert status or contents(tmp_path / "out") == contents(first_runs / "one")
        return errors

    return build


@pytest.mark.slow
def test_two_first_runs_at_once_get_the_same_fmu_and_leave_a_whole_cache(first_runs, rebuild):
    assert contents(first_runs / "one") == contents(first_runs / "two")
    assert not list((first_runs / "cache").glob("building-*"))
    assert "Building" not in rebuild()


@pytest.mark.slow
def test_a_cache_with_every_file_cut_off_is_built_again(rebuild, tmp_path):
    for file in files_in(tmp_path / "cache"):
        if file.name != cache.MANIFEST:
            cut(file)
    assert "Building road.fmu" in rebuild()


@pytest.mark.slow
@needs_posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_build_that_is_ended_leaves_no_entry(rebuild, tmp_path, name, status):
    shutil.rmtree(*(tmp_path / "cache").glob("road-*"))
    rebuild(status, program=signal_at(signal.Signals[name], "subprocess.Popen", "build-lib"))
    assert not list((tmp_path / "cache").glob("road-*"))
    assert name == "SIGKILL" or not list((tmp_path / "cache").glob("building-*"))
    assert "Building road.fmu" in rebuild()


@pytest.mark.slow
@needs_posix
def test_a_full_cache_is_named_and_works_once_there_is_room(rebuild, tmp_path):
    shutil.rmtree(*(tmp_path / "cache").glob("road-*"))
    errors = rebuild(1, before=capped(FSIZE=2000))
    assert str(tmp_path / "cache") in errors and "room" in errors
    assert not list((tmp_path / "cache").glob("building-*"))
    rebuild()


def fill(folder):
    (folder / "inner").mkdir()
    (folder / "inner" / "data").write_bytes(b"content")


DAMAGE = {
    "a changed byte": lambda entry: (entry / "inner" / "data").write_bytes(b"contant"),
    "a lost file": lambda entry: (entry / "inner" / "data").unlink(),
    "a lost manifest": lambda entry: (entry / cache.MANIFEST).unlink(),
    "a cut-off manifest": lambda entry: cut(entry / cache.MANIFEST),
    "a manifest of zeros": lambda entry: (entry / cache.MANIFEST).write_bytes(bytes(60)),
    "an empty manifest": lambda entry: (entry / cache.MANIFEST).write_bytes(b"{}"),
    "another kind of manifest": lambda entry: (entry / cache.MANIFEST).write_bytes(b"[1]"),
    "a file in its place": lambda entry: (shutil.rmtree(entry), entry.touch()),
    "a deleted cache": lambda entry: shutil.rmtree(entry.parent),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("BRAKEBENCH_CACHE", str(tmp_path / "cache"))
    DAMAGE[damage](cache.entry("a", "key", fill))
    assert (cache.entry("a", "key", fill) / "inner" / "data").read_bytes() == b"content"
    assert names(tmp_path / "cache") == [LOCK_FILE, "a-key"]


def test_the_slower_of_two_builders_leaves_the_entry_that_the_other_is_using(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAKEBENCH_CACHE", str(tmp_path))

    def overtaken(folder):
        fill(folder)
        (cache.entry("a", "key", fill) / "in use").touch()

    assert (cache.entry("a", "key", overtaken) / "in use").exists()
    assert names(tmp_path) == [LOCK_FILE, "a-key"]


@pytest.mark.slow
@needs_pythonfmu
def test_cut_off_bytecode_in_python_fmus_does_no_harm(tmp_path, usual):
    env = {"BRAKEBENCH_CACHE": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": None, "PYTHONPYCACHEPREFIX": None}
    call(tmp_path, "run", *SHORT, "--backend", "python", env=env)
    bytecode = list((tmp_path / "cache").rglob("*.pyc"))
    assert bytecode
    for file in bytecode:
        cut(file)
    call(tmp_path, "run", *SHORT, "--backend", "python", "--out", "again", env=env)
    assert contents(tmp_path / "again")["results.csv"] == usual["results.csv"]


def test_a_notebook_goes_on_after_its_cache_is_deleted(tmp_path, warm_cache):
    program = """
import shutil, brakebench as bb
first = bb.run(overrides={"manoeuvre.speed": 3})
shutil.rmtree("cache", ignore_errors=True)
assert bb.run(overrides={"manoeuvre.speed": 3}) == first
"""
    call(tmp_path, program=program, env={"BRAKEBENCH_CACHE": warm_cache(tmp_path / "cache")})


@pytest.mark.slow
@needs_linux
def test_a_read_only_home_gives_one_warning_and_its_cache_is_still_used(tmp_path, warm_cache, usual):
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    temporary.mkdir()
    warm_cache(home / ".cache" / "brakebench")
    for path in [home, *home.rglob("*")]:
        path.chmod(path.stat().st_mode & ~0o222)
    probe = "import os, sys; print(os.access('home', os.W_OK), file=sys.stderr)"
    if "True" in call(tmp_path, program=probe, before=obey_permissions):
        pytest.skip("this user can write to a read-only folder")
    env = {"HOME": home, "TMPDIR": temporary, "XDG_CACHE_HOME": None, "BRAKEBENCH_CACHE": None}
    errors = call(tmp_path, "run", *SHORT, env=env, before=obey_permissions)
    assert errors.count("warning:") == 1 and "Set BRAKEBENCH_CACHE" in errors and "Building" not in errors
    assert contents(tmp_path / "out")["results.csv"] == usual["results.csv"]
    assert not names(temporary)
    assert "--out" in call(home, "run", env=env, before=obey_permissions, status=2)


@pytest.mark.slow
@needs_pythonfmu
def test_where_no_cache_can_be_made_the_fmu_is_built_all_the_same(tmp_path):
    (tmp_path / "file").touch()
    errors = call(tmp_path, "build", "road", "--backend", "python", env={"BRAKEBENCH_CACHE": tmp_path / "file" / "in"})
    assert "Set BRAKEBENCH_CACHE" in errors
    assert list(contents(tmp_path / "out")) == ["road.fmu"]
