"""Times calls in interleaved loops."""

import time
import timeit
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

ROUNDS = 7
FEWEST_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Variant:
    """One way for a contestant to do the work.

    `call` is always a Python function of no arguments, so that everybody pays the same to be
    called. `context` is entered outside the timed loop.
    """

    name: str
    call: Callable[[], Any]
    context: Callable[[], AbstractContextManager[Any]] = nullcontext


@cache
def loop_overhead() -> float:
    """The time of a call that does nothing. It is taken off every measurement."""
    return min(timeit.repeat(lambda: None, number=5000, repeat=9)) / 5000


def first_call(variant: Variant) -> tuple[Any, float]:
    with variant.context():
        start = time.perf_counter()
        answer = variant.call()
        return answer, time.perf_counter() - start


def sample(variant: Variant, duration: float, threaded: bool) -> float:
    """Seconds per call, over a loop of about this duration, or over one call if that is longer."""
    if threaded:
        _wait_for_idle_threads()
    timer = timeit.Timer(variant.call)
    with variant.context():
        loops, elapsed = 1, timer.timeit(1)
        if elapsed >= duration:
            return elapsed
        # The loops that find the count also wake the contestant's threads and fill the caches.
        while elapsed < duration / 16:
            loops *= 4
            elapsed = timer.timeit(loops)
        loops = max(1, int(loops * duration / elapsed))
        return max(timer.timeit(loops) / loops - loop_overhead(), 1e-9)


def interleave(variants: Sequence[Variant], budget: float, threaded: bool) -> list[float]:
    """Each variant's best loop, as other activity on the machine only ever adds time."""
    samples: list[list[float]] = [[] for _ in variants]
    for turn in range(ROUNDS):
        for variant, taken in zip(variants, samples, strict=True):
            if turn < FEWEST_ROUNDS or sum(taken) < 4 * budget:
                taken.append(sample(variant, budget / ROUNDS, threaded))
    return [min(taken) for taken in samples]


def _wait_for_idle_threads() -> None:
    """Pools spin after their last call, which would take a core from the next contestant."""
    nap = 0.005  # longer than a scheduler tick, when other threads' CPU time is counted
    for _ in range(60):
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return
