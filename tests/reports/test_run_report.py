"""The report of a real stop, and its animation, in Chromium."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from browser import open_report  # noqa: F401
from lxml import html

import brakebench as bb
from brakebench.reports.animation import animation_section
from brakebench.reports.page import page
from brakebench.reports.run_report import run_report
from brakebench.results.result import Result

NAME = "</script><img src=x onerror=alert(1)> <b>&amp;"
RANGES = "() => [...document.querySelectorAll('.timed')].map((plot) => plot._fullLayout.xaxis.range)"

stop = cache(bb.run)


def altered(result, columns=None, status="ok", name=None, **given):
    scenario = replace(result.scenario, name=name or result.scenario.name, given={**result.scenario.given, **given})
    return Result(columns or result.columns, result.units, result.metrics, scenario, status)


def texts(report, path):
    return [element.text_content() for element in html.fromstring(report).xpath(path)]


def seek(shown, time):
    shown.get_by_label("Time", exact=True).fill(str(time))


def clock(shown):
    return float(shown.text_content("output").split()[0])


def picture(shown):
    return shown.locator("canvas").evaluate("canvas => canvas.toDataURL()")


class TestInChromium:
    @pytest.fixture(scope="class")
    @classmethod
    def shown(cls, open_report):  # noqa: F811
        return open_report(run_report(altered(stop("dry"), name=NAME, **{"tire.ports": {NAME: NAME}})))

    def test_metrics_come_first_and_names_stay_text(self, shown):
        assert shown.locator("h2").first.text_content() == "Metrics"
        assert shown.locator(".tiles dd").first.text_content() == f"{stop('dry').metrics['stopping_distance']:.2f} m"
        assert shown.text_content("h1") == f"{NAME} · threshold"
        assert shown.get_by_role("cell", name=NAME, exact=True).count() == 1
        assert shown.locator("img").count() == 0

    @pytest.mark.parametrize(
        ("title", "unit", "lines"),
        [
            ("Vehicle and wheel speeds", "km/h", 5),
            ("Wheel slip", "%", 4),
            ("Line pressures", "bar", 3),
            ("Wheel pressures", "bar", 4),
            ("Brake torques", "N·m", 4),
            ("Distance", "m", 1),
            ("Wheel loads", "kN", 4),
            ("Path", "y (m)", 4),
        ],
    )
    def test_plots_are_drawn_with_units(self, shown, title, unit, lines):
        figure = shown.locator(f"figure:has(figcaption:text-is('{title}'))")
        assert figure.locator(".ytitle").text_content() == unit
        assert figure.locator(".scatterlayer .trace:has(.js-line[d*=L])").count() == lines

    def test_the_slider_moves_the_car_and_the_cursor_of_every_plot(self, shown):
        result = stop("dry")
        seek(shown, 0)
        before = picture(shown)
        seek(shown, 1.5)
        assert picture(shown) != before
        speed = float(shown.text_content(".motion").split()[0])
        assert speed == pytest.approx(3.6 * np.interp(1.5, result["time"], result["speed"]), abs=0.06)
        for plot in shown.locator(".timed").all():
            cursor, area = (plot.locator(part).bounding_box() for part in (".cursor", ".nsewdrag"))
            assert cursor["x"] == pytest.approx(area["x"] + area["width"] * 1.5 / result["time"][-1], abs=1.5)

    def test_a_click_on_a_plot_sets_the_time_and_the_controls_stay_in_view(self, shown):
        seek(shown, 0)
        area = shown.locator(".timed .nsewdrag").last
        area.hover(force=True)
        shown.wait_for_selector(".hoverlayer .legend", state="attached")
        area.click(force=True)
        shown.wait_for_function("() => document.querySelector('input').value > 0")
        assert clock(shown) == pytest.approx(stop("dry")["time"][-1] / 2, abs=0.05)
        assert 0 < shown.locator(".controls").bounding_box()["y"] < shown.viewport_size["height"]

    def test_play_runs_pauses_and_ends_with_the_car_at_rest(self, shown):
        seek(shown, 0)
        shown.get_by_label("Speed of play").select_option("0.05")
        shown.get_by_role("button", name="Play").click()
        shown.wait_for_function("() => document.querySelector('input').value > 0")
        shown.get_by_role("button", name="Pause").click()
        paused = clock(shown)
        shown.wait_for_timeout(200)
        assert clock(shown) == paused > 0
        shown.get_by_label("Speed of play").select_option("4")
        shown.get_by_role("button", name="Play").click()
        shown.get_by_role("button", name="Play").wait_for()
        assert clock(shown) == pytest.approx(stop("dry")["time"][-1])
        assert shown.locator(".state").all_text_contents() == ["at rest"] * 4
        assert not shown.problems


@pytest.mark.slow
def test_a_drag_zooms_every_time_axis_and_a_double_click_goes_back(open_report):  # noqa: F811
    shown = open_report(run_report(stop("dry")))
    # Plotly counts the presses within half a second of the first, so the test sets the time of each gesture.
    shown.clock.set_fixed_time(1000)
    end, area = stop("dry")["time"][-1], shown.locator(".timed .nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    middle = box["y"] + box["height"] / 2
    shown.mouse.move(box["x"] + 0.25 * box["width"], middle)
    shown.mouse.down()
    shown.mouse.move(box["x"] + 0.5 * box["width"], middle, steps=3)
    shown.mouse.up()
    shown.wait_for_function(f"() => ({RANGES})().every(([start]) => start > 0)")
    assert np.array(shown.evaluate(RANGES)) - [0.25 * end, 0.5 * end] == pytest.approx(0, abs=0.02)
    shown.clock.set_fixed_time(1010)
    shown.mouse.dblclick(box["x"] + 20, middle)
    shown.wait_for_function(f"() => ({RANGES})().every(([start]) => start === 0)")
    assert np.array(shown.evaluate(RANGES)) - [0, end] == pytest.approx(0, abs=1e-5)


@pytest.mark.slow
def test_several_runs_share_one_player(open_report):  # noqa: F811
    runs = [stop("dry"), stop("dry", "none"), stop("turn"), stop("split"), stop("jump_down"), stop("rough")]
    labels = [f"{index} {NAME}" for index in range(len(runs))]
    shown = open_report(page("", "", [animation_section(runs, labels)]))
    assert shown.locator(".run option").all_text_contents() == labels
    seek(shown, 1)
    pictures = set()
    for index, result in enumerate(runs):
        shown.get_by_label("Run to follow").select_option(index=index)
        pictures.add(picture(shown))
        speed = float(shown.text_content(".motion").split()[0])
        assert speed == pytest.approx(3.6 * np.interp(1, result["time"], result["speed"]), abs=0.06)
        if index < 2:
            assert (shown.locator(".state").all_text_contents() == ["locked"] * 4) == (index == 1)
    assert len(pictures) == len(runs)
    assert not shown.problems


def test_on_a_split_road_the_snow_is_to_the_left_of_the_car(open_report):  # noqa: F811
    shown = open_report(page("", "", [animation_section([stop("split")])]))
    top, bottom = shown.locator("canvas").evaluate(
        "canvas => [2, canvas.height - 2].map((y) => canvas.getContext('2d').getImageData(400, y, 1, 1).data[0])"
    )
    assert top > 200 > 100 > bottom


@pytest.mark.slow
def test_a_run_that_failed_at_once_has_a_report_that_says_so(open_report):  # noqa: F811
    first_row = {name: column[:1] for name, column in stop("dry").items()}
    shown = open_report(run_report(altered(stop("dry"), first_row, status=NAME)))
    assert NAME in shown.text_content(".warning")


def test_panels_appear_where_they_tell_something():
    straight, turn, rough = (
        texts(run_report(result), "//figcaption") for result in (stop("dry", "none"), stop("turn"), stop("rough"))
    )
    assert "Deceleration" in straight
    assert not {"Valve commands", "Yaw rate"} & set(straight)
    assert {"Valve commands", "Yaw rate"} <= set(turn)
    assert "Stop forces: bump +, rebound −" in rough


def test_changed_keys_are_listed_with_units():
    result = bb.run("valve", overrides={"valve.knee": 2.5e6, "manoeuvre.speed": 10})
    cells = texts(run_report(result), "//td")
    assert [cells[cells.index(key) + 1] for key in ("valve.knee", "manoeuvre.speed")] == ["25 bar", "36 km/h"]


def test_ideal_is_called_a_bound():
    report = run_report(altered(stop("dry"), **{"controller.name": "ideal"}))
    for place in ("//title", "//h1", "//td[starts-with(., 'ideal')]", "//select[@class='run']/option"):
        assert "bound" in texts(report, place)[0]


def test_the_report_of_a_long_run_stays_small():
    columns = {name: np.resize(column, 100_000) for name, column in stop("dry").items()}
    assert len(run_report(altered(stop("dry"), columns | {"time": np.arange(100_000) / 1000}))) < 9e6
