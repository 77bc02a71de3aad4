"""Many stops of one scenario, over samples and grids of its keys."""

import json
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import cache
from ..._support.writing import check_folder
from ...car.key_names import flattened
from ...errors import BrakebenchWarning, InputError
from ...execution.cases import CONTROLLER, CRASHED, HUNG, Case
from ...execution.checking import bundle_of, check_cases, check_scripts, chooses_models, is_stable_throughout
from ...execution.cluster import Cluster
from ...execution.cluster_worker import Job
from ...execution.engines import REPAYING_RUNS, Choice, block_case, block_size, choose_engine, outcomes_of
from ...execution.job_bundle import JobBundle, Watch
from ...execution.outcome_columns import OutcomeColumns
from ...execution.prebuilding import blueprints_of, prebuild
from ...execution.single_run import check_engine
from ...execution.workers import DEFAULT_TIMEOUT, Workers
from ...fmus.store import check_backend
from ...results.formats import check_file_format
from ...scenario import Scenario, load_scenario
from ...scenario.bare_numbers import BareNumberWarning
from ...version import VERSION
from ..commands import plain
from ..sampling import Axis, points, sample_count, sampled_axis_of
from .blocks import Blocks
from .journal import open_journal, stored_engine
from .records import UNFINISHED, Records
from .result import Sweep

MAX_VARIANTS = 1000  # combinations of the values that are not numbers
TRIED_POINTS = 16

Point = NDArray[np.float64]


@dataclass(frozen=True)
class _Design:
    """Gives the case of each point."""

    axes: Sequence[Axis]
    variants: Mapping[tuple[int, ...], Scenario]  # by the positions in the lists of names and files

    def case(self, point: Point, backend: str, stable: Collection[tuple[int, ...]] = ()) -> Case:
        entries = zip(self.axes, point.tolist(), strict=True)
        pairs = [(axis, entry if axis.is_range and not axis.integer else int(entry)) for axis, entry in entries]
        places = tuple(entry for axis, entry in pairs if axis.unit is None)
        numbers = {axis.key: entry if axis.is_range else axis.numbers[entry] for axis, entry in pairs if axis.unit}
        # A variant gives every varied key, but for those within another value, such as a phase's. These are edits.
        given = self.variants[places].given
        edits = {key: numbers.pop(key) for key in list(numbers) if key not in given}
        return Case(
            replace(self.variants[places], given={**given, **numbers}),
            edits,
            backend=backend,
            check_step=places not in stable,
        )

    def alike(self, planned: NDArray[np.float64], runs: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """Some runs, parted by their variants."""
        variants = np.zeros(len(runs), int)
        for axis, entries in zip(self.axes, planned.T, strict=True):
            if axis.unit is None:
                variants = variants * len(axis.values) + entries[runs].astype(int)
        return [runs[variants == variant] for variant in np.unique(variants)]

    def block_case(self, block: NDArray[np.float64]) -> Case:
        """The case that runs the points of a block in the batch engine."""
        pairs = list(zip(self.axes, block.T, strict=True))
        variant = self.variants[tuple(int(entries[0]) for axis, entries in pairs if axis.unit is None)]
        columns = {
            axis.key: entries if axis.is_range else np.array(axis.numbers, float)[entries.astype(int)]
            for axis, entries in pairs
            if axis.unit
        }
        return block_case(variant, columns, len(block))

    def stable_variants(self, backend: str, runs: int) -> set[tuple[int, ...]]:
        """Those whose step is stable at every corner of the ranges."""
        values = {axis.key: axis.values if axis.is_range else axis.numbers for axis in self.axes if axis.unit}
        each = runs // len(self.variants)
        return {
            places for places, variant in self.variants.items() if is_stable_throughout(variant, values, backend, each)
        }


def sweep(
    scenario: str | os.PathLike[str] = "dry",
    vary: Mapping[str, Sequence[Any]] | None = None,
    samples: int | None = None,
    controller: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    seed: int = 0,
    grid: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    include: Iterable[str | os.PathLike[str]] = (),
    timeout: float = DEFAULT_TIMEOUT,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
    engine: str = "auto",
    format: str = "csv",
) -> Sweep:
    """Run a scenario at many points, on `jobs` local processes or on the workers of a Dask `scheduler`.

    In `vary`, a tuple `(low, high)` is a range and a list holds single values. Ranges get `samples` Sobol samples, or
    `grid` evenly spaced values each. `normal`, `lognormal` and `uniform` give distributions, which are sampled too.

    `include` names files that scripts first read in mid-run. With `out`, rows are saved in that folder as they
    finish, the same call resumes, and `table.csv` is written at the end, or the table in another `format`.
    `engine` is `fmus`, `batch`, or `auto`, which takes the batch if it can run the car and repays compiling.
    """
    tell = progress or (lambda _text: None)
    samples = sample_count(vary or {}, samples, grid, seed)
    varied, overrides = flattened(vary or {}), flattened(overrides or {})
    if len(varied) < len(vary or {}):
        raise InputError("Two of the varied keys are names of the same value. Give one.")
    if controller is not None and CONTROLLER in varied | overrides:
        raise InputError(f"Give --controller or {CONTROLLER}, not both.")
    check_backend(backend)
    check_engine(engine, backend)
    suffix = check_file_format(format)
    if out is not None:
        check_folder(Path(out))
    elif suffix != ".csv":
        raise InputError("A format has no effect without `out`. Give a folder, or use the sweep's `save`.")
    name, controller = os.fspath(scenario), controller and os.fspath(controller)

    with ExitStack() as stack:
        local = stack.enter_context(Workers(jobs, timeout))
        if scheduler is None and (samples or 0) >= REPAYING_RUNS:
            local.start()
        listed = [(key, value) for key, values in varied.items() for value in values]
        check_scripts(local, [name], [(CONTROLLER, controller), *overrides.items(), *listed])
        with warnings.catch_warnings(action="ignore", category=BrakebenchWarning):  # each run gives its own
            warnings.simplefilter("default", BareNumberWarning)  # but for these, since it gets SI values
            base = load_scenario(name, controller)
            design = _design(base, overrides, varied)
            blueprints = blueprints_of(design.variants.values())
            planned = points(design.axes, samples, grid, seed)
        bundle = bundle_of(local, [*design.variants.values()], include)
        began = stored_engine(Path(out)) if out is not None and engine == "auto" else None
        numbers = [axis.key for axis in design.axes if axis.unit]
        choice = choose_engine(began or engine, local, [*design.variants.values()], len(planned), backend, numbers)
        tell(str(Choice(choice.engine, "with which this sweep began.") if began else choice))
        is_batch = choice.engine == "batch"
        size = block_size(len(planned), local.jobs, design.variants.values()) if is_batch else 1
        settings = {
            "engine": choice.engine,
            "version": VERSION, "scenario": name,
            "controller": controller or overrides.get(CONTROLLER, base[CONTROLLER]),
            "controller_given": controller is not None, "set": overrides, "vary": list(map(Axis.stored, design.axes)),
            "samples": samples, "grid": grid, "seed": seed, "backend": backend, "runs": len(planned),
            "values": _values(design, bundle), "files": bundle.digests, "points": cache.digest(planned.tobytes()),
        }  # fmt: skip
        settings = json.loads(json.dumps(settings, default=plain))
        workers: Workers | Cluster = local
        if scheduler is not None:
            job = Job(bundle, blueprints, backend, timeout)
            tell(f"Connecting to {scheduler}")
            workers = stack.enter_context(Cluster(scheduler, job, 1 if is_batch else len(planned)))
        prebuild(blueprints, backend, lambda fmu: tell(f"Building {fmu}.fmu"))
        _check_some_can_run(local, design, planned, backend)
        stable = set() if is_batch else design.stable_variants(backend, len(planned))

        records, save = (
            (Records(settings), None) if out is None else stack.enter_context(open_journal(Path(out), settings))
        )
        watch = Watch(bundle)
        # A process may also be ended from outside, or starved. So such a run gets a second try, and one on resuming.
        left = np.flatnonzero((records.said == UNFINISHED) | _were_lost(records, CRASHED, HUNG))
        if records.remarks:
            tell(f"Resuming: {len(planned) - len(left):,} of {len(planned):,} stops are done")
        for topic in ("Running", "Running again what crashed"):
            if not len(left):
                break
            blocks: Any = Blocks(design.alike(planned, left), size, local.jobs) if is_batch else left[:, None]
            cases = (
                design.block_case(planned[runs]) if is_batch else design.case(planned[runs[0]], backend, stable)
                for runs in blocks
            )
            done = len(planned) - len(left)
            for index, outcome in workers.run(cases):
                runs = blocks.finish(index) if is_batch else blocks[index]
                if scheduler is None:
                    watch.check(outcome.files)
                outcomes = outcomes_of(outcome, len(runs)) if is_batch else OutcomeColumns.of([outcome])
                records.put_columns(runs, planned[runs], outcomes)
                if save:
                    save(records[runs])
                done += len(runs)
                tell(f"{topic}: {done:,} of {len(planned):,} stops")
            left = np.flatnonzero(_were_lost(records, CRASHED))
        result = Sweep(settings, records, tuple(design.variants.values()))
        if out is not None:
            result.save(Path(out, f"table{suffix}"))
    for message in result.warnings:
        warnings.warn(message, BrakebenchWarning, stacklevel=2)
    return result


def _design(base: Scenario, overrides: Mapping[str, Any], varied: Mapping[str, Sequence[Any]]) -> _Design:
    """Fixed and varied values form one layer over the scenario, just as they do in `brakebench run`."""
    first = {key: values[0] for key, values in varied.items()}
    choices = {key: value for key, value in {**overrides, **first}.items() if chooses_models(key) or key == "phases"}
    selected = base.with_values(choices)  # these decide which other keys there are
    for key in varied:
        selected[key]  # an unknown key raises, with a suggestion
    axes = [sampled_axis_of(key, values, selected.known_keys[key]) for key, values in varied.items()]
    named = [axis for axis in axes if axis.unit is None]
    combinations = list(product(*(range(len(axis.values)) for axis in named)))
    if len(combinations) > MAX_VARIANTS:
        raise InputError(f"The lists of names and files make more than {MAX_VARIANTS:,} combinations. Use fewer.")
    variants = {
        places: base.with_values(
            {**overrides, **first, **{axis.key: axis.values[place] for axis, place in zip(named, places, strict=True)}}
        )
        for places in combinations
    }
    return _Design(axes, variants)


def _check_some_can_run(workers: Workers, design: _Design, planned: NDArray[np.float64], backend: str) -> None:
    """Values that do not fit together fail their own rows. If they do so all over the sweep, it is bad input."""
    errors = []
    for point in [*planned[:: -(-len(planned) // TRIED_POINTS)], planned[-1]]:
        try:
            check_cases(workers, [design.case(point, backend)])
        except InputError as error:
            errors.append(error)
        else:
            return
    raise errors[0]


def _values(design: _Design, bundle: JobBundle) -> dict[str, str]:
    """A hash for each key that the scenario and the files that it extends give a value."""
    found: dict[str, list[Any]] = {}
    for variant in design.variants.values():
        for key, value in variant.given.items():
            found.setdefault(key, []).append(bundle.places.get(value, value) if isinstance(value, str) else value)
    return {key: cache.digest(ascii(values)) for key, values in found.items()}


def _were_lost(records: Records, *ways: str) -> NDArray[np.bool_]:
    return records.each(lambda remarks: remarks.status.startswith(ways))
