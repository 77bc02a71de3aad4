"""Reports in real browsers. A test module takes a fixture with `from browser import open_report  # noqa: F401`.

`open_report` gives Playwright's page in Chromium. `tab` runs a test in both Chromium and Firefox, and needs
`open_report` imported too. Playwright cannot drive a stock Firefox, so Selenium does.
"""

import shutil
import time
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def open_report(tmp_path_factory):
    """Opens a report, given as a Path or as HTML, and returns Playwright's page once every plot is drawn.

    `page.problems` lists its errors, dialogs and requests for anything but itself, which are never let through. A page
    that has any when it opens, or at the end of the module, fails. Opening a report closes the one before, and
    shares no clock or permission with it.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    problems = []

    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)

        def open_(report):
            if not isinstance(report, Path):
                html, report = report, tmp_path_factory.mktemp("report") / "report.html"
                report.write_text(html, encoding="utf-8")
            for earlier in chromium.contexts:
                earlier.close()
            address = report.resolve().as_uri()
            page = chromium.new_page(viewport={"width": 1300, "height": 900}, offline=True)
            page.set_default_timeout(120_000)
            page.problems = problems
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
            page.on(
                "request",
                lambda request: request.url.startswith((address, "data:", "blob:")) or problems.append(request.url),
            )
            page.goto(address)
            assert not problems, problems
            page.wait_for_selector("body[data-ready]", state="attached")
            assert not problems, problems
            return page

        yield open_
        chromium.close()
    assert not problems, problems


class Tab:
    """What both browsers can do. Scripts are JavaScript expressions, and may use `$(selector)` and `$$(selector)`."""

    PRELUDE = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
    report = None

    def show(self, report):
        """Open a report's file, unless it is open already."""
        if report != self.report:
            self.open(report)
            self.report = report
            self.wait("document.body.dataset.ready")
            self("window.errors = [], addEventListener('error', ({ message }) => errors.push(message))")

    def __call__(self, script):
        value, errors = self.evaluate(
            f"(() => {{ {self.PRELUDE} return [({script}) ?? null, window.errors ?? []] }})()"
        )
        assert not errors
        return value

    def wait(self, script):
        deadline = time.monotonic() + 30
        while not (value := self(script)):
            assert time.monotonic() < deadline, script
            time.sleep(0.05)
        return value

    def texts(self, selector):
        return self(f"$$({selector!r}).map((each) => each.textContent)")

    def place(self, element, share=0.5):
        """Scroll to an element, and give the point at this share of its width."""
        box = self(f"{element}.scrollIntoView({{ block: 'center' }}), {element}.getBoundingClientRect().toJSON()")
        return round(box["x"] + share * box["width"]), round(box["y"] + box["height"] / 2)


class ChromiumTab(Tab):
    def __init__(self, open_report):
        self.open_report = open_report

    def open(self, report):
        self.page = self.open_report(report)

    def evaluate(self, script):
        return self.page.evaluate(script)

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 900})

    def move(self, point):
        self.page.mouse.move(*point)

    def click(self, point, count=1):
        self.page.mouse.click(*point, click_count=count)

    def drag(self, start, end):
        self.move(start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()


class FirefoxTab(Tab):
    """Selenium raises an error at any dialog."""

    def __init__(self):
        program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
        if not (program and driver):
            pytest.skip("Firefox or geckodriver is not on PATH")
        self.selenium = pytest.importorskip("selenium.webdriver")
        options = self.selenium.FirefoxOptions()
        options.binary_location = program
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)  # reports work offline
        self.driver = self.selenium.Firefox(options, self.selenium.FirefoxService(driver))

    def open(self, report):
        self.resize(1300)
        self.driver.get(report.resolve().as_uri())

    def evaluate(self, script):
        return self.driver.execute_script(f"return {script}")

    def resize(self, width):
        self.driver.set_window_size(width, 1000)

    def _at(self, point):
        actions = self.selenium.ActionChains(self.driver, duration=0).w3c_actions
        actions.pointer_action.move_to_location(*point)
        return actions

    def move(self, point):
        self._at(point).perform()

    def click(self, point, count=1):
        actions = self._at(point)
        for _ in range(count):
            actions.pointer_action.click()
        actions.perform()

    def drag(self, start, end):
        actions = self._at(start)
        actions.pointer_action.pointer_down().move_to_location(*end).pointer_up()
        actions.perform()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("open_report"))
    else:
        firefox = FirefoxTab()
        yield firefox
        firefox.driver.quit()
