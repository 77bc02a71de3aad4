"""A study builds beforehand all the FMUs that its runs will need."""

import pytest

import brakebench as bb
from brakebench.car.building import car_of
from brakebench.car.meter import with_meter
from brakebench.execution.prebuilding import blueprints_of


@pytest.mark.parametrize("is_replay", [False, True])
def test_phases_and_replays_need_no_further_fmu(tmp_path, is_replay):
    (log := tmp_path / "log.csv").write_text("time [s],v [m/s],p [bar]\n0,20,0\n0.1,20,10\n", encoding="utf-8")
    replay = {"log": log, "inputs": ["pressure_master"], "channels": {"speed": "v", "pressure_master": "p"}}
    scenario = bb.load_scenario("dry", None, {"replay": replay}) if is_replay else bb.load_scenario("fade")
    needed = {each.source.name for each in with_meter(car_of(scenario), 0.0).values() if each.name != "log"}
    assert needed <= {each.name for each in blueprints_of([scenario])}
