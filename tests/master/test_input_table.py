"""Expected values are NumPy's interpolation, and strict.c's direct = u."""

import numpy as np
import pytest
from foreign_systems import strict_fmu

from brakebench.errors import InputError
from brakebench.master import Simulation, System, run_to, simulate
from brakebench.master.input_table import Column, InputTable, _TableInstance, values_at

EXECUTORS = ("c", "python")


def alone(columns, stop, step, **options):
    system = System().add("table", InputTable(columns))
    c, python = (simulate(system, stop, step, executor=executor, **options) for executor in EXECUTORS)
    assert c == python
    return c


@pytest.fixture
def strict(tmp_path):
    (tmp_path / "strict.fmu").write_bytes(strict_fmu(u='unit="Pa"'))
    return tmp_path / "strict.fmu"


def test_each_column_is_linear_between_its_own_times_and_held_beyond_them():
    random = np.random.default_rng(1)
    columns = {
        name: Column(np.sort(random.uniform(-0.2, 0.9, count)), random.normal(size=count))
        for name, count in (("one", 1), ("sparse", 7), ("dense", 5000))
    }
    result = alone(columns, 1.0005, 1e-3, start_time=-0.3)  # the last step is a short one
    for name, column in columns.items():
        assert result[f"table.{name}"] == pytest.approx(np.interp(result["time"], *column[:2]), abs=1e-9)


def test_a_repeated_time_is_a_step_and_discrete_columns_are_held():
    columns = {
        "step": Column([0, 0, 0.2, 0.2, 0.4], [9, 0, 2, 5, 7]),
        "held": Column([0, 3 * 0.1], [1.5, 2.5], held=True),  # 0.30000000000000004 is still due at 0.3
        "gear": Column([0.1, 0.25], [1, -4], type="Integer"),
    }
    result = alone(columns, 0.4, 0.1)
    assert result["table.step"] == pytest.approx([0, 1, 5, 6, 7])
    assert result["table.held"].tolist() == [1.5, 1.5, 1.5, 2.5, 2.5]
    assert result["table.gear"].tolist() == [1, 1, 1, -4, -4]


@pytest.mark.parametrize("executor", EXECUTORS)
@pytest.mark.parametrize(
    ("order", "algorithm", "seen"),
    [
        ("fmu table", "gauss_seidel", [1, 1, 2]),
        ("fmu table", "jacobi", [1, 1, 2]),
        ("table fmu", "jacobi", [1, 1, 2]),
        ("table fmu", "gauss_seidel", [1, 2, 3]),
    ],
)
def test_the_order_decides_which_instant_a_step_sees(strict, order, algorithm, seen, executor):
    columns = {"p": Column([0, 10], [0, 10], "bar"), "on": Column([0, 2], [0, 1], type="Boolean")}
    system = System()
    for name in order.split():
        system.add(name, strict if name == "fmu" else InputTable(columns))
    system.connect("table.p", "fmu.u").connect("table.on", "fmu.flag")
    result = simulate(system, 3, 1, algorithm, start_time=1, executor=executor)
    assert result["fmu.direct"] == pytest.approx(1e5 * np.array(seen))
    assert result["fmu.echo"].tolist() == [time >= 2 for time in seen]


@pytest.mark.parametrize("executor", EXECUTORS)
def test_new_data_count_from_the_next_restart(executor):
    table = InputTable({"u": Column([0, 1], [0, 10])})
    with Simulation(System().add("table", table), 0.25, executor=executor) as simulation:
        simulation.advance(2)
        table.replace({"u": Column([0, 0.5, 1], [4, 2, 4])})
        assert run_to(simulation, 1)["table.u"].tolist() == [0, 2.5, 5, 7.5, 10]
        for _ in range(2):
            simulation.restart()
            assert run_to(simulation, 1)["table.u"].tolist() == [4, 3, 2, 3, 4]
    with pytest.raises(InputError, match="same columns"):
        table.replace({"u": Column([0], [0], "bar")})


def test_an_hour_runs_in_the_c_loop_without_python(monkeypatch):
    monkeypatch.setattr(_TableInstance, "step", None)
    monkeypatch.setattr(_TableInstance, "accessor", None)
    times = np.arange(360_001) / 100
    system = System().add("log", InputTable({"u": Column(times, np.sin(times))}))
    result = simulate(system, 3600, 1e-3, executor="c", record_every=997)
    assert result["log.u"] == pytest.approx(np.sin(result["time"]), abs=0.01**2 / 8 + 1e-12)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (Column([], []), "at least one value"),
        (Column([0, 1], [0]), "one time for each value"),
        (Column([0, 2, 1], [0, 0, 0]), "from 2.0 to 1.0 s"),
        (Column([0, np.nan], [0, 0]), "time is missing"),
        (Column([0, 1], [0, np.inf]), "inf at 1 s"),
        (Column([0], [0.5], type="Integer"), "a whole number"),
        (Column([0], [2], type="Boolean"), "0 or 1"),
    ],
)
def test_data_that_cannot_be_meant_are_refused(column, message):
    with pytest.raises(InputError, match=message):
        InputTable({"u": column})


def test_values_at_many_times_are_linear_take_the_later_side_of_a_step_and_hold_the_ends():
    times, values = np.array([0, 0.3, 0.3, 1]), np.array([0.0, 3, 10, 17])
    found = values_at(times, values, np.array([-1, 0.1, np.nextafter(0.3, 0), 0.5, 2]))
    assert found == pytest.approx([0, 1, 10, 12, 17])
