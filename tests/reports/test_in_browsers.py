"""What a reader sees and does, in Chromium and in Firefox. The tests of a page follow each other, and share it."""

import csv
import io
from functools import cache

import numpy as np
import pytest
from browser import open_report, tab  # noqa: F401
from foreign_systems import strict_files, zipped
from property_samples import TIRE
from replayed_logs import replay_of, write_log

import brakebench as bb
from brakebench.reports.balance_report import balance_report
from brakebench.reports.compare_report import compare_report
from brakebench.reports.fit_report import fit_report
from brakebench.reports.log_report import log_report
from brakebench.reports.property_report import property_report
from brakebench.reports.replay_report import replay_report
from brakebench.reports.run_report import run_report
from brakebench.reports.simulation_report import simulation_report
from brakebench.results.phases import phases_csv
from brakebench.studies.balance.analysis import balance
from brakebench.studies.replay import replay
from brakebench.studies.survey import survey

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

MARKUP = "=cmd() </script><img src=x onerror=alert(1)> <b>b</b> &amp; $x$ %{y}"
FILE_NAME = "=cmd() <img src=x onerror=alert(1)> &amp; %{y}.csv"
LOADED = {"vehicle.payload": 150, "valve.type": "proportioning", "valve.knee": "25 bar", "valve.slope": 0.4}
SUBJECT = ["150 kg of payload", "proportioning, knee 25 bar, slope 0.4"]
SNOW_PLOT, DRY_PLOT = (f"$('.timed[data-time-axis={name}]')" for name in ("snow", "dry"))


@cache
def split_stop():
    return bb.run("split", "none", {"manoeuvre.speed": "40 km/h", **LOADED})


@cache
def phased_run():
    phases = [{"name": MARKUP, "pressure": "20 bar", "until": {"time": 1}}, {"until": {"time": 0.3}}]
    return bb.run("dry", "none", {"phases": phases})


@cache
def comparison():
    return bb.compare(["dry", "snow"], ["threshold", "none"], overrides={"manoeuvre.speed": 22, **LOADED}, jobs=1)


def logged(folder):
    log = write_log(folder / FILE_NAME, phased_run(), ["pressure_master", "speed"], 10)
    return replay_of(log, ["pressure_master"])


def log_page(folder):
    """Markup in the name of the file and of a channel, and in the unit of another."""
    rows = [["time [s]", "speed [km/h]", MARKUP, "x [<b>N</b>]"]]
    rows += [[time, np.interp(time, [1, 3], [72, 0]), time, time] for time in np.arange(400) / 100]
    with (folder / FILE_NAME).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    found = survey(folder / FILE_NAME)
    return log_report(found, found.scenario_toml(folder))


def can_page(folder):
    """A DBC file's names are identifiers, but its units are free text."""
    pytest.importorskip("cantools")
    (folder / "car.dbc").write_text(f'VERSION ""\nBO_ 256 a: 1 car\n SG_ b : 0|8@1+ (1,0) [0|255] "{MARKUP}" car\n')
    (folder / "frames.log").write_text("".join(f"({row}.000000) can0 100#0{row}\n" for row in range(1, 5)))
    found = survey(folder / "frames.log", folder / "car.dbc")
    return log_report(found, found.scenario_toml(folder))


def simulation_page(folder):
    files, name = strict_files(), MARKUP.replace("&", "&amp;").replace("<", "&lt;")
    files["modelDescription.xml"] = files["modelDescription.xml"].replace('name="y"', f'name="{name}"')
    (folder / "a.fmu").write_bytes(zipped(files))
    return simulation_report(bb.simulate(folder / "a.fmu", 1, 0.5, parameters={"u": 2}))


PAGES = {
    "run": lambda _: run_report(split_stop()),
    "compare": lambda _: compare_report(comparison()),
    "balance": lambda _: balance_report(balance("valve", LOADED), ["A warning of the analysis."]),
    "phases": lambda _: run_report(phased_run()),
    "log": log_page,
    "can": can_page,
    "replay": lambda folder: replay_report(replay(logged(folder), events="whole")),
    "fit": lambda folder: fit_report(bb.fit(logged(folder), {"brakes.front.pad_friction": (0.3, 0.5)}, jobs=1)),
    "simulate": simulation_page,
    "tire": lambda _: property_report(TIRE),
}


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    @cache
    def written(name):
        folder = tmp_path_factory.mktemp(name)
        (folder / "report.html").write_text(PAGES[name](folder), encoding="utf-8")
        return folder / "report.html"

    return written


def seek(tab, time):
    tab(f"$('.controls input').value = {time}, $('.controls input').dispatchEvent(new Event('input'))")


def clock(tab):
    return float(tab.texts("output")[0].split()[0])


def area(plot):
    return f"{plot}.querySelector('.nsewdrag')"


def hover(tab, plot, share):
    """Plotly takes a click only where it shows a label."""
    tab.move(point := tab.place(area(plot), share))
    tab.wait(f"{plot}.querySelector('.hoverlayer .legend') !== null")
    return point


def zoom(tab, plot):
    tab.drag(tab.place(area(plot), 0.25), tab.place(area(plot), 0.5))
    tab.wait(f"{plot}._fullLayout.xaxis.range[0] > 0")


def follow(tab, label):
    tab(f"$('.run').value = {label!r}, $('.run').dispatchEvent(new Event('change'))")


def labels_drawn(tab, time):
    """The texts on the animation's canvas at a time, each with its place as a share of the width."""
    tab("window.drawn = {}, $('canvas').getContext('2d').fillText = (text, x) => (drawn[text] = x)")
    seek(tab, time)
    return {text: x / tab("$('canvas').clientWidth") for text, x in tab("drawn").items()}


def overlaps(tab, first, second):
    """The texts of those of the first elements that lie over one of the second."""
    return tab(
        f"""$$({first!r}).filter((one) => $$({second!r}).some((other) => {{
            const [a, b] = [one, other].map((each) => each.getBoundingClientRect());
            return a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
        }})).map((each) => each.textContent)"""
    )


def narrowed(tab):
    tab.resize(700)
    tab.wait("$$('.js-plotly-plot').every((plot) => plot.querySelector('.main-svg').clientWidth < 700)")
    tab.wait("document.documentElement.scrollWidth <= 700")


def test_a_run_opens_with_its_answer_and_names_the_wheel_that_locks_first(tab, report):
    tab.show(report("run"))
    result = split_stop()
    wheel = min(bb.WHEELS, key=lambda wheel: np.append(result[f"slip_{wheel}"] < -0.95, True).argmax())
    assert wheel in ("fl", "rl")  # on the snow
    name = {"fl": "front left", "rl": "rear left"}[wheel]
    assert tab.texts(".lead")[0].startswith(f"The car stops in {result.metrics['stopping_distance']:.2f} m")
    assert f"first lock is at the {name}," in tab.texts(".lead")[0]
    assert tab.texts(".tiles dd")[-1].strip() == name
    car, *others = tab.texts(".about dd")
    assert car.startswith("sedan") and others == [*SUBJECT, "none"]
    assert result.warnings and set(result.warnings) <= set(tab.texts("header .warning"))


def test_a_stopped_car_reads_zero(tab, report):
    tab.show(report("run"))
    result = split_stop()
    stopped = result.metrics["pedal_time"] + result.metrics["stopping_time"] + 0.01
    assert abs(np.interp(stopped, result["time"], result["ax"])) > 0.5  # the body still rocks
    seek(tab, stopped)
    speed, _, acceleration = tab.texts(".motion")[0].split(" · ")
    assert (speed, acceleration) == ("0.0 km/h", "0.0 m/s²")


def test_a_double_click_resets_the_zoom_and_leaves_the_time(tab, report):
    tab.show(report("run"))
    seek(tab, 0.1)
    zoom(tab, "$('.timed')")
    tab.wait("$$('.timed').every((plot) => plot._fullLayout.xaxis.range[0] > 0)")
    point = hover(tab, "$('.timed')", 0.6)
    # However busy the machine, two clicks are a double one: the clock stands, and the first click's timer waits.
    # In Firefox a script has a `Date` of its own, so it must name the page's.
    tab(
        """window.real = { getTime: window.Date.prototype.getTime, setTimeout: window.setTimeout.bind(window) },
        window.held = [],
        window.Date.prototype.getTime = () => 4e12,
        window.setTimeout = (call, delay, ...more) =>
            delay === 400 ? void held.push(call) : real.setTimeout(call, delay, ...more),
        null"""
    )
    tab.click(point, 2)
    tab.wait("$$('.timed').every((plot) => plot._fullLayout.xaxis.range[0] === 0)")
    tab("window.Date.prototype.getTime = real.getTime, window.setTimeout = real.setTimeout")
    tab("held.forEach((call) => call())")
    assert clock(tab) == 0.1


def test_a_saved_picture_says_what_it_shows(tab, report):
    tab.show(report("run"))
    tab(
        """new MutationObserver(() => (window.heading = $('.gtitle')?.textContent ?? window.heading))
            .observe(document.body, { childList: true, subtree: true }),
        addEventListener('click', (event) => event.target.download && (event.preventDefault(),
            window.saved = event.target.download))"""
    )
    hover(tab, "$('.timed')", 0.9)
    tab.click(tab.place("$('.timed .modebar-btn')"))
    assert tab.wait("window.saved") == "split-none-Braking-Vehicle-and-wheel-speeds.png"
    assert all(text in tab("heading") for text in ("Vehicle and wheel speeds", "split · none", "sedan"))


def test_a_comparison_states_its_subject_and_its_differences_and_overlays_every_wheel(tab, report):
    tab.show(report("compare"))
    assert "Of 2 rankings by stopping distance, the first place goes to threshold in 2." in tab.texts(".lead")
    assert tab.texts(".about dd")[1:] == [*SUBJECT, "threshold, none"]
    first, second = (entry.mean("stopping_distance") for entry in comparison().entries[:2])
    assert f"+{second - first:.2f} m (+{100 * (second / first - 1):.1f} %)" in tab.texts("td")
    assert {"Slip, front right (%)", "Pressure, rear right (bar)"} <= set(tab.texts(".annotation-text"))


def test_each_scenario_has_its_own_time_axis_and_a_click_selects_it(tab, report):
    tab.show(report("compare"))
    follow(tab, "dry · threshold")
    seek(tab, 0)
    tab.click(hover(tab, SNOW_PLOT, 0.4))
    tab.wait("$('.run').value === 'snow · threshold'")
    assert clock(tab) == pytest.approx(0.4 * tab(f"{SNOW_PLOT}._fullLayout.xaxis.range[1]"), rel=0.02)
    seek(tab, 1)
    assert set(tab("$$('.cursor:not([hidden])').map((each) => each.parentNode.dataset.timeAxis)")) == {"snow"}
    zoom(tab, DRY_PLOT)
    tab.wait("$$('.timed').every((plot) => plot._fullLayout.xaxis.range[0] > 0 === (plot.dataset.timeAxis === 'dry'))")


def test_a_car_beyond_the_picture_is_marked_at_the_edge_and_a_hidden_one_is_gone(tab, report):
    tab.show(report("compare"))
    follow(tab, "snow · threshold")
    assert "none" in labels_drawn(tab, 0)
    ours, locked = (entry.result for entry in comparison().entries[2:])
    gap = np.hypot(*(locked[name][-1] - ours[name][-1] for name in "xy"))
    assert labels_drawn(tab, 100)[f"none: {gap:.0f} m away"] > 0.8

    overlay = "$$('.timed[data-time-axis=snow]').at(-1)"
    tab.click(tab.place(f"{overlay}.querySelector('.legendtoggle')"))
    tab.wait("$('.run').value === 'snow · none'")
    assert tab.texts(".run option:disabled") == ["snow · threshold"]
    assert not any("threshold" in text for text in labels_drawn(tab, 0))


def test_on_a_narrow_screen_no_title_lies_over_the_curves(tab, report):
    tab.show(report("compare"))
    narrowed(tab)
    assert len(tab.texts(".infolayer [class$=title], .annotation-text")) > 40
    assert not overlaps(tab, ".infolayer text[class$=title], .annotation-text", ".nsewdrag, .legend")


def test_the_tables_of_balance_name_their_valve_and_load_and_copy_covers_nothing(tab, report):
    tab.show(report("balance"))
    assert "The axle that locks first on this road" in tab.texts(".lead")[0]
    assert "A warning of the analysis." in tab.texts("header .warning")
    assert "laden (1,243 kg)" in tab.texts(".about dd")[1]
    sections = tab("$$('table').map((table) => [table.closest('section').textContent, table.textContent])")
    assert len(sections) == 3
    for section, table in sections:
        assert "proportioning, knee 25 bar, slope 0.4" in section and "empty" in table and "laden" in table
    narrowed(tab)
    assert tab.texts(".code button") and not overlaps(tab, ".code button", ".code pre")


@pytest.mark.parametrize(
    ("name", "answer", "places"),
    [
        ("phases", "After 1.3 s", {"td": MARKUP, ".y2tick text": MARKUP}),
        ("log", "The hardest reaches 10.00 m/s²", {"h1": FILE_NAME, "figcaption": MARKUP, ".ytitle": "<b>N</b>"}),
        ("can", "No braking can be found", {"td": MARKUP, ".ytitle": MARKUP}),
        ("replay", "km/h in speed (RMS)", {"h1": FILE_NAME, "h2": FILE_NAME}),
        ("fit", "The best match has brakes.front.pad_friction", {"h2": FILE_NAME, "td": FILE_NAME}),
        ("simulate", f"{MARKUP} = 1.5", {"figcaption": MARKUP, "td": MARKUP}),
        ("tire", "the tire brakes with a peak friction of", {}),
    ],
)
def test_each_report_opens_with_its_answer_and_users_names_stay_text(tab, report, name, answer, places):
    tab.show(report(name))
    assert answer in tab.texts("h1 + .lead")[0]
    assert tab.texts(".about dd")
    for selector, text in places.items():
        assert any(text in each for each in tab.texts(selector)), selector
    assert tab("$$('img, a[href], svg a, b:not(.state), tspan[style*=bold]').length") == 0


def test_names_from_logs_and_phases_are_no_formulas_in_the_tables(tmp_path):
    tables = phases_csv(phased_run().phases), replay(logged(tmp_path), events="whole").table_csv()
    cells = [cell for table in tables for row in csv.reader(io.StringIO(table)) for cell in row]
    assert {f"'{MARKUP}", f"'{FILE_NAME}"} <= set(cells)
    assert not any(cell.startswith("=") for cell in cells)
