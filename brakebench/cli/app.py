"""The commands, as one Typer application."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..version import VERSION
from . import commands

JOBS = {
    "Run a stop": ("run", "list", "new"),
    "Design brakes and controllers": ("balance", "compare", "sweep", "tune"),
    "Check against regulations": ("check",),
    "Work with measured logs": ("plot", "replay", "fit"),
    "Exchange FMUs with other tools": ("build", "export", "simulate"),
    "Maintain the installation": ("cache",),
}
NAMES = [name for names in JOBS.values() for name in names]


class _ByJob(TyperGroup):
    """Lists the commands under their jobs, each with its whole first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, NAMES))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"brakebench {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Braking and ABS studies of a whole car, as a co-simulation of FMUs. Start with: brakebench run"""


def make_app() -> typer.Typer:
    app = typer.Typer(
        cls=_ByJob,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in NAMES:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app
