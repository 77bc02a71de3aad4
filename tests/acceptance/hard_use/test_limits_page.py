"""The manual's table of limits agrees with the code, and lacks none."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from brakebench.car.lineup import GENERAL_KEYS

CHECKOUT = Path(__file__).parents[3]

# For each constant, the start of its row and the words that follow its figure.
STATED = {
    "studies.regulations.reading.MAX_TESTS": ("a test plan |", " tests"),
    "studies.regulations.reading.MAX_CHECKS": ("a test plan |", " checks"),
    "studies.regulations.reading.MAX_SEARCH_RUNS": ("a test plan |", " runs"),
    "studies.regulations.checking.MAX_EACH": ("a test plan |", " combinations"),
    "studies.regulations.expressions.MAX_EXPRESSION": ("a test plan's expression", " characters"),
    "studies.regulations.expressions.MAX_LIST_LENGTH": ("a test plan's expression", " numbers"),
    "studies.regulations.expressions.MAX_VALUES": ("a test plan's expression", " values"),
    "studies.regulations.scatter.MAX_SAMPLES": ("`check --vary`", " samples"),
    "studies.sweep.journal.MAX_LINE": ("a line of", " characters"),
    "_support.toml_file.MAX_BYTES": ("a scenario,", " MiB"),
    "_support.toml_file.MAX_DEPTH": ("nesting of keys", " levels"),
    "scenario.loading.MAX_EXTENDS": ("a chain of `extends`", " files"),
    "car.key_types.MAX_LIST": ("`vehicle.gear_ratios`", " numbers"),
    "_support.units.MAX_TEXT": ("a quantity", " characters"),
    "models.driver.driver.PEDAL_POINTS": ("`manoeuvre.pedal_table`", " rows"),
    "models.files.source.MAX_BYTES": ("a property file", " MiB"),
    "models.files.source.LARGEST_NUMBER": ("a property file", " |"),
    "models.files.knots.MAX_ROWS": ("a stop's,", " rows"),
    "models.kit.curve.MAX_KNOTS": ("a stop's,", " knots"),
    "models.sensors.sensors.MAX_DELAY": ("a sensor's delay", " periods"),
    "car.timing.MAX_STEPS": ("a stop,", " steps"),
    "car.timing.MAX_PHASED_STEPS": ("a run in phases", " steps"),
    "models.driver.sequencer.MAX_PHASES": ("`phases`", " phases"),
    "models.driver.sequencer.MAX_STOPWATCHES": ("`phases`", " different names"),
    "car.phases.MAX_RUN_PHASES": ("`phases`", " with their repeats"),
    "car.phases.MAX_NAME": ("`phases`", " characters"),
    "models.driver.phased.MAX_TABLE_ROWS": ("the tables of all phases", " rows"),
    "export.files.MAX_TRACED_STEPS": ("a `period` in", " of the model's own steps"),
    "car.added.MAX_ADDED": ("`[subsystems]`", " subsystems"),
    "runs.columns.MAX_OWN_OUTPUTS": ("outputs of your model", " for each instance"),
    "studies.compare.comparison.MAX_RUNS": ("`compare`", " runs"),
    "studies.robustness.suite.MAX_SAMPLES": ("`compare robustness`", " straight stops"),
    "studies.sampling.MAX_RUNS": ("`sweep`", " runs"),
    "studies.tune.tuning.MAX_RUNS": ("`tune`", " runs"),
    "studies.sweep.sweeping.MAX_VARIANTS": ("a sweep's lists", " combinations"),
    "execution.workers.MAX_JOBS": ("`--jobs`", " processes"),
    "cli.commands.simulate.MAX_CSV_VALUES": ("the CSV file", " values"),
    "master.running.MAX_RECORDED_VALUES": ("a recording", " values"),
    "master.running.MAX_STEPS": ("`master.simulate`", " steps"),
    "logs.log.MAX_LOG_BYTES": ("a measured log", " GiB"),
    "logs.log.MAX_LOG_VALUES": ("a measured log", " values"),
    "logs.text_rows.MAX_LOG_LINE": ("the text of a log", " characters"),
    "logs.csv_header.MAX_LOG_TITLE_LINES": ("the text of a log", " lines,"),
    "logs.vbox.MAX_VBOX_HEADER_LINES": ("the text of a log", " lines |"),
    "results.csv_file.MAX_LINE": ("a result's CSV", " characters"),
    "results.csv_file.MAX_OTHER_LINES": ("a result's CSV", " lines that"),
    "results.csv_file.MAX_TITLE_LINES": ("a result's CSV", " lines |"),
    "master.archive.MAX_UNPACKED_BYTES": ("an FMU or SSP archive", " GiB"),
    "master.archive.MAX_MEMBERS": ("an FMU or SSP archive", " files"),
    "master.fmi.ports.MAX_ARRAY_ELEMENTS": ("the arrays of one FMU", " elements"),
    "master.archive.MAX_RATIO": ("an archive that", " times"),
    "master.archive.SMALL_BYTES": ("an archive that", " MiB"),
    "master.archive.MAX_PATH_BYTES": ("a path", " bytes"),
    "master.archive.MAX_NAME_BYTES": ("a path", " for each name"),
    "master.xml_nodes.MAX_XML_BYTES": ("an SSD", " MiB"),
    "master.xml_nodes.MAX_XML_ELEMENTS": ("an SSD", " elements"),
    "master.xml_nodes.MAX_NAME_LENGTH": ("an SSD", " characters"),
    "master.ssp.structure.MAX_DEPTH": ("nesting of an SSP's", " levels"),
    "master.ssp.structure.MAX_ELEMENTS": ("an SSP's components", " |"),
    "master.ssp.structure.MAX_ENTRIES": ("an SSP's connectors", " |"),
    "master.fmi.model_exchange.MAX_EVENTS_PER_MILLISECOND": ("the events of", " in a millisecond"),
    "master.fmi.model_exchange.MAX_EVENT_PASSES": ("the events of", " passes"),
    "master.ssp.system.MAX_LINKS": ("a chain from one FMU", " connections"),
}
# These bound an algorithm or what is shown, and refuse no input of a user's. Nor do those of the reports.
INTERNAL = {"MAX_BATCH", "MAX_DEGREE", "MAX_NAMED", "MAX_OVERLAID", "MAX_PASSES", "MAX_SUBSTEPS"}


def assert_stated(value, start, words):
    page = (CHECKOUT / "docs" / "limits.md").read_text(encoding="utf-8")
    table = page.split("\n## ")[1].splitlines()
    (row,) = (line for line in table if line.startswith(f"| {start}"))
    value /= {" MiB": 1024**2, " GiB": 1024**3}.get(words, 1)
    assert f" {value:,.12g}{words}" in row


@pytest.mark.parametrize("constant", STATED)
def test_the_page_has_the_value_of_the_code(constant):
    module, _, name = constant.rpartition(".")
    assert_stated(getattr(import_module(f"brakebench.{module}"), name), *STATED[constant])


def test_the_page_has_the_longest_time():
    assert_stated(GENERAL_KEYS["simulation.max_time"].variable.maximum, "`simulation.max_time`", " s")


def test_no_limit_is_missing():
    found = {
        ".".join((*file.relative_to(CHECKOUT).with_suffix("").parts, name)).removeprefix("brakebench.")
        for package in ("brakebench", "fmus", "master", "models")
        for file in (CHECKOUT / package).rglob("*.py")
        if "reports" not in file.relative_to(CHECKOUT).parts
        for names in re.findall(r"^(MAX_[\w, ]+) = ", file.read_text(encoding="utf-8"), re.MULTILINE)
        for name in names.split(", ")
        if name not in INTERNAL
    }
    assert found == {constant for constant in STATED if ".MAX_" in constant}
