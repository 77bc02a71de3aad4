"""Builds one HTML page that works offline.

    page("Title", "Subtitle", [
        Section("Heading", Note("A sentence."), Table(["Name", "Value"], [["a", "1.0"]], numeric=[1])),
        Section("Traces", Plot(chart([line(t, v, "Speed")], "Time (s)", "km/h"), "Speed", timed=True), columns=2),
        Section("Run it again", Code("brakebench run")),
    ], Opening("The car stops in 37 m.", subject_of([scenario]), warnings))

Pass every string as it is: the page shows it as text, inside figures too. `charts` makes the figures.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..results.plots.charts import THEME
from ..results.plots.embedding import figure_data
from ..version import VERSION


class Block:
    """A part of a section. It is drawn by the macro of its `kind` in templates/blocks.html."""

    kind: ClassVar[str]


@dataclass(frozen=True)
class Note(Block):
    """A paragraph."""

    kind = "note"
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Table(Block):
    """Rows of formatted cells. `numeric` lists the columns that are set to the right; `header` may be empty."""

    kind = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    numeric: Collection[int] = ()


@dataclass(frozen=True)
class Tiles(Block):
    """Headline figures, each a label, a formatted value and a unit."""

    kind = "tiles"
    rows: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Code(Block):
    """Code, with a button that copies it."""

    kind = "code"
    text: str


@dataclass(frozen=True)
class Plot(Block):
    """A Plotly figure: a `Figure`, or its plain dict, which is far quicker to make and may hold NumPy arrays.

    The x axes of all `timed` plots zoom together and carry the animation's cursor. A page with several time axes
    names each plot's `time_axis`. A trace whose `meta` is n stands for the n-th animated run of that time axis.
    In a label, "\\n" breaks the line. Only `hovertemplate` and `texttemplate` are markup: keep users' text out of
    them, and refer to it with `%{text}` or `%{fullData.name}`.
    """

    kind = "plot"
    figure: Any
    title: str = ""
    timed: bool = False
    time_axis: str = ""

    @property
    def data(self) -> Mapping[str, Any]:
        return figure_data(self.figure)


class Fold(NamedTuple):
    """A row of `Folds`. Its `remark` always shows, and `opens` is the place of its contents among the `drawers`."""

    cells: Sequence[str]
    remark: str = ""
    warning: bool = False
    opens: int | None = None


@dataclass(frozen=True)
class Folds(Block):
    """A table whose rows open. Rows may share their contents, which are stored once and drawn only when asked for."""

    kind = "folds"
    header: Sequence[str]
    widths: Sequence[float]  # of the columns, in proportion
    rows: Sequence[Fold]
    drawers: Sequence[Sequence[Block]] = ()
    numeric: Collection[int] = ()


class Section:
    """A heading over blocks. On a wide screen its plots and tables stand in `columns`. `folded` starts it closed."""

    def __init__(self, heading: str, *blocks: Block, columns: int = 1, folded: bool = False) -> None:
        self.heading, self.blocks, self.columns, self.folded = heading, blocks, columns, folded


class Opening(NamedTuple):
    """The top of a report: the answer in a sentence or two, what it is about, and its warnings."""

    answer: str
    about: Mapping[str, str]  # such as the car, by its label
    warnings: Sequence[str] = ()


def page(title: str, subtitle: str, sections: Iterable[Section], opening: Opening | None = None) -> str:
    """The whole HTML file."""
    sections = list(sections)
    blocks = [block for section in sections for block in section.blocks]
    blocks += [inner for block in blocks if isinstance(block, Folds) for drawer in block.drawers for inner in drawer]
    kinds = {block.kind for block in blocks}
    parts = {"title": title, "subtitle": subtitle, "opening": opening, "sections": sections}
    return _environment().get_template("page.html").render(**parts, kinds=kinds, theme=THEME, version=VERSION)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("brakebench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["packaged"] = _packaged
    return environment


def _packaged(path: str, package: str = "brakebench.reports") -> Markup:
    """A script or a style sheet that ships with a package."""
    return Markup(files(package).joinpath(path).read_text(encoding="utf-8"))
