"""The instruction set and the number of threads."""

import operator
import os
import sys

import numpy as np

from . import _linclass
from ._cpu_quota import cpu_quota

MAX_THREADS = 256


def available_isas() -> list[str]:
    """The instruction sets that this CPU can run, best first."""
    return _linclass.available_isas()


def active_isa() -> str:
    """The instruction set in use: the best one, unless `LINCLASS_ISA` names another."""
    return _linclass.active_isa()


def get_num_threads() -> int:
    """The most threads that one call uses, the caller's included."""
    return _linclass.thread_limit()


def set_num_threads(n: int) -> None:
    """Let each call in this process use up to `n` threads. Results do not depend on it."""
    n = operator.index(n)
    if not 1 <= n <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, got {n}")
    _linclass.set_thread_limit(n, False)


def config() -> dict[str, object]:
    """What `show_config` prints."""
    return {
        "version": _linclass.version,
        "active_isa": active_isa(),
        "available_isas": available_isas(),
        "threads": get_num_threads(),
        "compiler": _linclass.compiler,
        "python": sys.version.split()[0],
        "numpy": np.__version__,
    }


def show_config() -> None:
    """Print the version, instruction sets, threads and build of this installation."""
    for name, value in config().items():
        print(f"{name}: {', '.join(value) if isinstance(value, list) else value}")


def _default_threads() -> int:
    limits = [MAX_THREADS, cpu_quota() or MAX_THREADS]
    # It may list one number for each level of nesting. Other libraries judge a malformed one.
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        limits.append(int(outermost))
    return min(limits)


def _apply_environment() -> None:
    isa = os.environ.get("LINCLASS_ISA", "").strip()
    if isa and not _linclass.use_isa(isa.lower()):
        raise ValueError(
            f"LINCLASS_ISA is {isa!r}, but this CPU runs only: {', '.join(available_isas())}"
        )
    threads = os.environ.get("LINCLASS_NUM_THREADS", "").strip()
    if not threads:
        _linclass.set_thread_limit(_default_threads(), True)
    elif threads.isdecimal() and 1 <= int(threads) <= MAX_THREADS:
        set_num_threads(int(threads))
    else:
        raise ValueError(f"LINCLASS_NUM_THREADS must be from 1 to {MAX_THREADS}, got {threads!r}")


_apply_environment()
