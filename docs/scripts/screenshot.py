"""Makes a compact PNG of a report. It needs playwright and Pillow, and `chromium` on PATH.

The picture in the README:

    brakebench run --out out
    python docs/scripts/screenshot.py out/report.html docs/images/report.png --time 1 --figures 4 --brief
"""

import argparse
import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

MARGIN = 10  # px
BRIEF = ".table, .note, section:not(:has(.tiles, .animation, figure)) { display: none }"


def screenshot(report: Path, chromium: str, width: int, time: float | None, figures: int | None, brief: bool) -> bytes:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": width, "height": 900})
        page.goto(report.resolve().as_uri())
        page.wait_for_selector("body[data-ready]", state="attached", timeout=300_000)
        if brief:
            page.add_style_tag(content=BRIEF)
        if time is not None:
            page.get_by_label("Time", exact=True).fill(f"{time:g}")
            page.evaluate("document.activeElement.blur()")  # or the slider keeps its focus ring
        shown = page.locator("figure").all()[:figures] if figures else []
        bottom = (shown[-1] if shown else page.locator("body")).evaluate("last => last.getBoundingClientRect().bottom")
        return page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": width, "height": bottom + MARGIN})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--width", type=int, default=1200, help="in pixels")
    parser.add_argument("--time", type=float, help="of the animation, in seconds")
    parser.add_argument("--figures", type=int, help="end the picture after this many plots")
    parser.add_argument("--brief", action="store_true", help="leave out tables and notes")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("chromium is not on PATH.")
    if not options.report.is_file():
        sys.exit(f"There is no file {options.report}.")
    png = screenshot(options.report, chromium, options.width, options.time, options.figures, options.brief)
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        options.picture, optimize=True
    )


if __name__ == "__main__":
    main()
