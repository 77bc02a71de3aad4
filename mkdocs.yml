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
  - Using it:
      - first-stop.md
      - scenarios.md
      - phases.md
      - regulations.md
      - test-plans.md
      - metrics.md
      - valve-study.md
      - own-car.md
      - property-files.md
      - balance.md
      - controllers.md
      - adaptive.md
      - stability-control.md
      - swapping.md
      - own-models.md
      - compare.md
      - robustness.md
      - sweeps.md
      - tuning.md
      - batch.md
      - reinforcement-learning.md
      - logs.md
      - replay.md
      - fit.md
  - FMUs:
      - fmus.md
      - other-tools.md
      - simulate.md
      - master.md
  - Models:
      - models/vehicle.md
      - models/tire.md
      - models/stops.md
      - models/brakes.md
      - models/powertrain.md
      - models/road-driver-sensors.md
  - Trusting it:
      - validation.md
      - performance.md
      - limits.md
  - architecture.md
  - Reference:
      - reference/keys.md
      - reference/signals.md
      - reference/fmus.md
