"""Runs what the manual shows."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from markdown_programs import blocks, call, run_page, script_of

CHECKOUT = Path(__file__).parents[3]
DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.rglob("*.md")), *sorted((CHECKOUT / "examples").glob("README.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if script_of(page)],
    ids=lambda page: page.relative_to(CHECKOUT).as_posix(),
)
def test_every_command_and_snippet_runs(page, tmp_path):
    run_page(page, CHECKOUT / "examples", tmp_path)


def test_the_readme_installs_extras_only_for_the_tests_and_ci_calls_its_test_command():
    _, _, first_block = next(blocks(CHECKOUT / "README.md"))
    running, testing = first_block.splitlines()
    assert "pip install -e . && " in running
    assert ".[test]" in testing
    assert f"\n{testing}" in (CHECKOUT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_reference_is_that_of_the_declarations():
    for name, text in runpy.run_path(DOCS / "scripts" / "reference.py")["pages"]().items():
        assert (DOCS / "reference" / name).read_text(encoding="utf-8") == text, "run docs/scripts/reference.py"


def test_the_site_builds_without_broken_links(tmp_path):
    pytest.importorskip("mkdocs")
    call([sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], CHECKOUT)
    assert (tmp_path / "index.html").is_file()


def test_the_readme_links_to_every_page_and_to_nothing_else():
    links = set(re.findall(r"\]\(([^)#]+)", (CHECKOUT / "README.md").read_text(encoding="utf-8")))
    assert all((CHECKOUT / link).exists() for link in links)
    assert {page.relative_to(CHECKOUT).as_posix() for page in DOCS.rglob("*.md")} - links == {"docs/index.md"}
