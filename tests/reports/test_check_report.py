"""The report of a check, from a plan whose every text tries to be markup."""

import json

import pytest
from browser import open_report  # noqa: F401

import brakebench as bb
from brakebench.reports.check_report import check_report

MARKUP = "</template></script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
PLAN = """
title = MARKUP
text = "second edition"
notes = [MARKUP]

[[tests]]
name = "stop"
title = MARKUP
scenario.manoeuvre.speed = "50 km/h"

[[tests.checks]]
clause = "H1"
quantity = "first speed"
value = "manoeuvre.speed"
at_most = "62.5 * kmh"
unit = "m/s"
basis = "memory"

[[tests.checks]]
clause = "H2"
quantity = MARKUP
value = "stopping_distance"
at_most = 1
basis = "choice"
advice = "Brake sooner."

[[tests]]
name = "lamps"
clause = "H3"
not_simulated = "There are no lamps."
""".replace("MARKUP", json.dumps(MARKUP))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    path = tmp_path_factory.mktemp("plan") / "house.toml"
    path.write_text(PLAN, encoding="utf-8")
    return path


@pytest.mark.slow
def test_it_opens_with_the_verdict_and_a_row_opens_its_traces(plan, open_report):  # noqa: F811
    result = bb.check(plan, vary={"vehicle.mass": (1100, 1200)}, samples=2, jobs=1)
    page = open_report(check_report(result))
    opening, margins, risks, rows, left_out, basis = (
        " ".join(text.split()) for text in page.locator("header, section").all_inner_texts()
    )
    assert page.inner_text("h1") == MARKUP
    assert MARKUP in basis
    assert all(text in opening for text in ("predicted to fail", "It fails H2", "approves nothing", "second edition"))
    assert "Of 2 sampled cars, 2 fail" in opening and "Controller: threshold" in opening
    assert margins.index("Brake sooner.") < margins.index("H1")
    assert "H2 100.0 %" in risks
    assert "H1 0.0 %" in risks
    assert "H1 stop first speed [unverified] 50 km/h ≤ 62.5 km/h +20.0 % pass" in rows
    assert f"{MARKUP} [our choice]" in rows
    assert all(text in left_out for text in ("Not simulated", "H3", "There are no lamps."))

    assert page.locator(".plot").count() == 0
    page.locator(".folds summary").last.click()
    page.wait_for_selector(".folds .js-plotly-plot .scatterlayer path")
    assert page.inner_text(".folds code") == "brakebench run scenarios/stop.toml --out runs/stop"
    assert page.evaluate("document.querySelector('.js-plotly-plot')._fullData[0].y[0]") == pytest.approx(50)
    page.set_viewport_size({"width": 700, "height": 900})
    page.wait_for_function("document.documentElement.scrollWidth <= 700")


def test_a_partial_pass_says_that_it_is_partial(plan):
    html = check_report(bb.check(plan, only="H1", jobs=1))
    assert "· partial check</h1>" in html
    assert "This is a partial check, of H1 only." in html
    assert "<img src=x" not in html
