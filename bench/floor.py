"""The floor: the time to read X and the weights once and write a fresh result."""

import hashlib
import importlib.util
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from bench.environment import limited_to_avx2
from bench.machine import cpu_name
from bench.problem import Problem
from bench.timing import Variant

# Streams read at once, and bytes prefetched ahead. The best depends on the CPU and the size.
READ_PATTERNS = ((1, 0), (1, 4096), (2, 2048), (4, 0), (4, 1024), (8, 512))
SMALL_BYTES = 1 << 16


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    if problem.spec.sparse:
        return
    # Every cache line of a strided view's parent is read, whatever the code.
    X = problem.X.base if problem.spec.layout == "strided" else problem.X
    weights, size, touch = problem.weights, _result_bytes(problem), _extension().touch

    def reading(streams: int, prefetch: int, workers: int) -> Variant:
        return Variant(
            f"{streams} stream(s), prefetch {prefetch}, {workers} thread(s)",
            lambda: touch(X, weights, size, streams, prefetch, workers),
        )

    if X.nbytes + weights.nbytes + size < SMALL_BYTES:
        yield reading(1, 0, 1)
        return
    for workers in sorted({1, threads}):
        for streams, prefetch in READ_PATTERNS:
            yield reading(streams, prefetch, workers)


def _result_bytes(problem: Problem) -> int:
    (rows, width), dtype = problem.result_layout
    scores = problem.score_type.itemsize if problem.spec.result == "top_k" else 0
    return rows * width * (dtype.itemsize + scores)


@cache
def _extension() -> ModuleType:
    """Compiles floor.c for this CPU, once, and keeps it beside Python's own cached files."""
    source = Path(__file__).with_suffix(".c")
    command = [*shlex.split(os.environ.get("CC", "cc")), "-O3", "-shared", "-fPIC", "-pthread"]
    command += [f"-I{sysconfig.get_path('include')}", f"-I{np.get_include()}", str(source)]
    if platform.machine() == "x86_64":
        command.append("-march=haswell" if limited_to_avx2() else "-march=native")
    if sys.platform == "darwin":
        command += ["-undefined", "dynamic_lookup"]
    recipe = repr((command, source.read_bytes(), np.__version__, cpu_name()))
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:16]
    library = source.parent / "__pycache__" / f"floor-{digest}.so"
    if not library.exists():
        library.parent.mkdir(exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}.tmp")
        subprocess.run([*command, "-o", str(unfinished)], check=True)
        unfinished.replace(library)
    spec = importlib.util.spec_from_file_location("_floor", library)
    assert spec is not None
    return importlib.util.module_from_spec(spec)
