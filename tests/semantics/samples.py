"""Every program of the case files and the workloads, with its language."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = [
    case for path in sorted(ROOT.glob("tests/cases/*.toml")) for case in tomllib.loads(path.read_text("utf-8")).values()
]
SAMPLES = [
    (case[key], case.get("language", "ppcf"))
    for case in CASES
    for key in ("program", "left", "right")
    if key in case and "error" not in case
] + [(path.read_text("utf-8"), "ppcf") for path in sorted(ROOT.glob("benchmarks/workloads/*.ppcf"))]
