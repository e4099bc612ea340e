"""The time to a first answer: importing linclass, and building or loading a model."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import linclass as lc
from bench import ours
from bench.lineup import Heat, Lineup
from bench.outcome import OURS, Outcome, TimeLimit
from bench.problem import Problem, synthetic
from bench.race import Race
from bench.spec import Spec
from bench.timing import ROUNDS, Variant

IMPORT = Spec(0, 0, 0, call="import", dtype="", layout="")
TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
import linclass
print(time.perf_counter() - start)
"""


def startup(lineup: Lineup) -> Iterator[Heat]:
    """Building and loading end with one prediction, so that packing cannot be put off."""
    yield Heat(IMPORT, "beyond NumPy", _time_import)
    for dtype in ("float32", "float64"):
        problem = synthetic(Spec(1, 768, 1000, dtype=dtype))
        for name, make_race in (("after build", _build_race), ("after load", _load_race)):
            with tempfile.TemporaryDirectory() as directory:
                race = partial(make_race, replace(problem, name=name), Path(directory))
                yield lineup.heat(problem.spec, name, race)


def _time_import() -> Outcome:
    command = [sys.executable, "-c", TIME_IMPORT]
    seconds = min(float(subprocess.check_output(command)) for _ in range(ROUNDS))
    return Outcome(IMPORT, "beyond NumPy", [TimeLimit(0.02)], {OURS: seconds})


def _build_race(problem: Problem, directory: Path) -> Race:
    build = Variant("build", lambda: ours.build_model(problem).predict(problem.X))
    return Race(problem, build, [TimeLimit(0.02)])


def _load_race(problem: Problem, directory: Path) -> Race:
    path = directory / "model.npz"
    ours.build_model(problem).save(path)
    load = Variant("load", lambda: lc.load(path).predict(problem.X))
    return Race(problem, load, [TimeLimit(0.03)])
