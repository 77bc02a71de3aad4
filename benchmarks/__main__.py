"""`python benchmarks [NAME …]` runs every benchmark, or the named ones, each in a process of its own."""

import os
import platform
import subprocess
import sys
from pathlib import Path

NAMES = (
    "ring",
    "car",
    "backends",
    "scaling",
    "property_files",
    "export",
    "environment",
    "sweep",
    "batch",
    "logs",
    "fit",
    "regulations",
)

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}", flush=True)
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, str(Path(__file__).with_name(f"{name}.py"))], check=True)
