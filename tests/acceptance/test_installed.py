"""brakebench, installed outside the checkout. Its dependencies come from the environment that runs the tests."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy
import pytest

CHECKOUT = Path(__file__).parents[2]
FOLDERS = ("brakebench", "models", "fmus", "master")
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_package_is_listed_for_installation():
    listed = PROJECT["tool"]["setuptools"]["packages"]
    folders = [file.parent.relative_to(CHECKOUT) for top in FOLDERS for file in (CHECKOUT / top).rglob("__init__.py")]
    found = {".".join(folder.parts).removeprefix("brakebench.") for folder in folders}
    assert found == {name.removeprefix("brakebench.") for name in listed}


def test_no_module_imports_a_library_that_only_an_extra_brings():
    required = {re.match(r"[\w-]+", line)[0] for line in PROJECT["project"]["dependencies"]}
    known = {"brakebench", *sys.stdlib_module_names}
    for module, distributions in packages_distributions().items():
        if required & {name.lower().replace("_", "-") for name in distributions}:
            known.add(module)
    found = set()
    for file in (file for top in FOLDERS for file in (CHECKOUT / top).rglob("*.py")):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Import):
                found |= {(file.name, alias.name.partition(".")[0]) for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add((file.name, node.module.partition(".")[0]))
    # Only Gymnasium itself loads that one.
    assert {each for each in found if each[1] not in known} == {("vector_environment.py", "gymnasium")}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git") or not (CHECKOUT / ".git").exists(), reason="needs git and a clone")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_works_from_an_install_of_the_last_commit(source, tmp_path):
    pip, package = (sys.executable, "-m", "pip"), f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, package)
        (package,) = tmp_path.glob("*.whl")
    call(*pip, "install", "--no-deps", "--target", tmp_path / "site", package)
    assert {entry.name.partition("-")[0] for entry in (tmp_path / "site").iterdir()} - {"bin"} == {"brakebench"}
    for file in call("git", "ls-tree", "-r", "--name-only", "HEAD", *FOLDERS, cwd=CHECKOUT).splitlines():
        assert (tmp_path / "site" / "brakebench" / file.removeprefix("brakebench/")).is_file()

    # -S leaves out the hook of the editable install, which would supply whatever the wheel lacks.
    path = os.pathsep.join([str(tmp_path / "site"), str(Path(numpy.__file__).parents[1])])
    call(sys.executable, "-S", "-m", "brakebench", "run", cwd=tmp_path, env={**os.environ, "PYTHONPATH": path})
    assert 35 < json.loads((tmp_path / "out" / "metrics.json").read_bytes())["stopping_distance"] < 42
    assert (tmp_path / "out" / "report.html").is_file()
