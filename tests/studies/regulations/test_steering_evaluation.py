"""The processing of FMVSS 126, on traces that are drawn from formulas."""

import math

import numpy as np
import pytest
from steering_traces import END, RATIOS, START, bell, displacement, measured, sine_with_dwell, slow_steer

from brakebench.studies.regulations.expressions import UndecidedError
from brakebench.studies.regulations.sine_with_dwell import (
    Manoeuvre,
    amplitude_series,
    angle_for_0_3_g,
    filtered,
    lateral_displacement,
    yaw_rate_ratio,
)


@pytest.mark.parametrize(("name", "cut_off"), [("steering_wheel", 10), ("yaw_rate", 6), ("ay", 6)])
@pytest.mark.parametrize("share", [0.5, 1, 1.3])
def test_the_filters_have_twelve_poles_and_no_delay(name, cut_off, share):
    time = np.arange(0, 10, 0.001)
    wave = np.sin(math.tau * share * cut_off * time)
    assert filtered({"time": time, name: wave})[name][3000:7000] == pytest.approx(
        wave[3000:7000] / (1 + share**12), abs=1e-3
    )


@pytest.mark.parametrize("degrees", [15, 22, -26, 100, -300])  # the first three are not brisk in their first quarter
@pytest.mark.parametrize("sensors", [dict, measured])
def test_the_three_figures_are_those_of_the_formulas(degrees, sensors):
    run = sensors(sine_with_dwell(degrees))
    steer = Manoeuvre(run)
    # The filter rounds the corners at both ends of the steering.
    assert steer.beginning == pytest.approx(START + math.asin(5 / abs(degrees)) / (math.tau * 0.7), abs=0.012)
    assert steer.completion == pytest.approx(END + 0.015, abs=0.015)
    assert [yaw_rate_ratio(run, delay) for delay in (1, 1.75)] == pytest.approx(RATIOS, abs=0.012)
    assert lateral_displacement(run, 1.07) == pytest.approx(displacement(steer.beginning - START), abs=0.015)


def test_the_peak_is_the_first_one_and_not_the_largest():
    run = sine_with_dwell(100)
    run["yaw_rate"] -= 0.8 * bell(run["time"], END + 0.4, 0.1)
    assert Manoeuvre(run).first_peak() == pytest.approx(-0.5, abs=0.002)


@pytest.mark.parametrize(
    ("yaw_rate", "why"),
    [
        (lambda time: 0.2 * np.maximum(time - START, 0), "no peak"),  # it goes on into the first turn
        (lambda time: -0.2 * np.maximum(time - START - 1, 0), "no peak"),
        (lambda time: -0.5 * bell(time, START + 1.3, 0.15) - 5 * bell(time, END + 0.4, 0.15), "spun"),
    ],
)
def test_a_car_out_of_control_has_no_ratio_but_a_displacement(yaw_rate, why):
    run = sine_with_dwell(100)
    run["yaw_rate"] = yaw_rate(run["time"])
    with pytest.raises(UndecidedError, match=why):
        yaw_rate_ratio(run, 1.75)
    assert lateral_displacement(run, 1.07) == pytest.approx(displacement(0.01), abs=0.01)


@pytest.mark.parametrize(
    ("rows", "changes", "why"),
    [
        (slice(None, None, 50), {}, "sampled at 20 Hz"),
        (slice(1300, None), {}, "zeroed"),
        (slice(5000), {}, "ends less than 1.75 s after"),
        (slice(None), {"speed": lambda time: 0 * time + 77 / 3.6}, "77.0 km/h"),
        (slice(None), {"steering_wheel": lambda time: np.sin(4.4 * np.clip(time - START, 0, 1.428))}, "no sine with"),
    ],
)
def test_a_run_that_breaks_the_procedure_is_not_judged(rows, changes, why):
    run = {name: values[rows] for name, values in sine_with_dwell(100).items()}
    with pytest.raises(UndecidedError, match=why):
        Manoeuvre(run | {name: change(run["time"]) for name, change in changes.items()})


@pytest.mark.parametrize("degrees", [18.4, -47.1])
def test_a_comes_from_the_linear_part_of_a_slow_steer(degrees):
    assert math.degrees(angle_for_0_3_g(slow_steer(degrees))) == pytest.approx(abs(degrees))
    assert math.degrees(angle_for_0_3_g(measured(slow_steer(degrees)))) == pytest.approx(abs(degrees), rel=0.015)


def test_a_is_found_from_a_steer_that_passes_0_3_g_and_not_guessed_from_a_shorter_one():
    just = {name: values[:5400] for name, values in slow_steer(40.5).items()}
    assert math.degrees(angle_for_0_3_g(just)) == pytest.approx(40.5)
    with pytest.raises(UndecidedError, match=r"reaches only 0\.20 g"):
        angle_for_0_3_g({name: values[:4001] for name, values in slow_steer(40.5).items()})


@pytest.mark.parametrize(
    ("angle", "count", "last_two"),
    [(20, 25, [260, 270]), (41, 12, [266.5, 270]), (44, 11, [264, 286]), (47, 11, [282, 300]), (70, 7, [280, 300])],
)
def test_the_series_climbs_by_half_a_to_its_final_amplitude(angle, count, last_two):
    series = np.degrees(amplitude_series(None, math.radians(angle)))
    assert len(series) == count
    assert [*series[:2], *series[-2:]] == pytest.approx([1.5 * angle, 2 * angle, *last_two])
