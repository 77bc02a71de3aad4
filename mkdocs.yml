site_name: brakebench
site_description: Braking and ABS studies of a whole car, as a co-simulation of FMUs
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: scripts/
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Run a stop:
      - first-stop.md
      - scenarios.md
      - phases.md
      - metrics.md
  - Take FMUs to or from other tools:
      - other-tools.md
      - fmus.md
      - simulate.md
      - master.md
  - Swap a controller or a subsystem:
      - swapping.md
      - own-models.md
      - controllers.md
      - adaptive.md
      - stability-control.md
  - Judge and tune a controller:
      - compare.md
      - robustness.md
      - tuning.md
      - reinforcement-learning.md
  - Describe a car and size its brakes:
      - own-car.md
      - property-files.md
      - balance.md
      - valve-study.md
  - Work with measured logs:
      - logs.md
      - replay.md
      - fit.md
  - Check a regulation:
      - regulations.md
      - test-plans.md
  - Run large studies:
      - sweeps.md
      - batch.md
  - Check the equations:
      - models/vehicle.md
      - models/tire.md
      - models/stops.md
      - models/brakes.md
      - models/powertrain.md
      - models/road-driver-sensors.md
  - Judge the numbers:
      - validation.md
      - performance.md
      - limits.md
  - Change brakebench itself:
      - architecture.md
  - Look up a name:
      - reference/keys.md
      - reference/signals.md
      - reference/fmus.md
