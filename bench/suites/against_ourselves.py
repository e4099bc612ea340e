"""linclass beside itself: on true ties, on data that defeats a screen, on two threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

import linclass as lc
from bench import ours
from bench.lineup import Heat, Lineup
from bench.outcome import Speedup
from bench.problem import Problem, synthetic
from bench.race import Check, Race
from bench.reference import Reference
from bench.spec import Spec
from linclass import _linclass


def ties(lineup: Lineup) -> Iterator[Heat]:
    for dtype in ("float32", "float64"):
        for shape in [(4096, 32, 1), (4096, 64, 10), (1024, 384, 150), (256, 768, 1000)]:
            for name in ("real ties", "count ties"):
                spec = Spec(*shape, dtype=dtype)
                yield lineup.heat(spec, name, partial(_tie_race, spec, name))


def tied_and_ordinary(spec: Spec, counts: bool) -> tuple[Problem, Problem]:
    """One model with two inputs. Every row of the first is a two-way tie, yet no weights repeat.

    Each odd class is the one before it with the halves of its weights swapped, and a binary model
    has opposite halves. A row whose halves are equal then ties.
    """
    ordinary = synthetic(spec)
    weights, bias, half = ordinary.weights, ordinary.bias, spec.features // 2
    if spec.binary:
        weights[:, half:], bias[:] = -weights[:, :half], 0
    else:
        weights[1::2], bias[1::2] = np.roll(weights[::2], half, axis=1), bias[::2]
    if counts:
        ordinary = replace(ordinary, X=np.floor(np.abs(2 * ordinary.X)))
    return replace(ordinary, X=np.tile(ordinary.X[:, :half], 2)), ordinary


def _tie_race(spec: Spec, name: str) -> Race:
    tied, ordinary = tied_and_ordinary(spec, counts=name == "count ties")
    return Race(
        replace(tied, name=name),
        ours.variant(tied),
        [Speedup(1 / 20, ("ordinary rows",))],
        baselines={"ordinary rows": (ours.variant(ordinary), _exact_check(ordinary))},
    )


def screen(lineup: Lineup) -> Iterator[Heat]:
    shapes = [(1, 768, 1000), (32, 768, 1000), (2048, 768, 1000), (2048, 384, 150)]
    work = [(Spec(*shape), data) for shape in shapes for data in ("clustered", "spiked")]
    work += [(Spec(*shape), "clustered") for shape in [(20_000, 20, 300), (5000, 200, 30)]]
    work += [(Spec(1024, 768, 1000, call), "clustered") for call in ("top_k", "depth")]
    # With this many features, the bound lets most classes through on any data.
    work += [(Spec(256, 8192, classes), "wide") for classes in (160, 1000)]
    for spec, data in work:
        yield lineup.heat(spec, data, partial(_screen_race, spec, data))


def _screen_race(spec: Spec, data: str) -> Race:
    problem = replace(synthetic(spec), name=data)
    X, weights, bias = problem.X, problem.weights, problem.bias
    if data == "clustered":
        # Three groups of classes, each closer together than the screen can tell.
        closeness = 200 if spec.features > 300 else 50_000
        weights[:] = weights[np.arange(spec.classes) % 3] + weights / closeness
        bias /= closeness
    elif data == "spiked":
        # A feature that no class uses takes up the int8 range of every row.
        X[:, 0], weights[:, 0] = 1000, 0
    screened = ours.variant(problem)
    unscreened = replace(screened, context=_screen_off)
    return Race(
        problem,
        screened,
        [Speedup(1 / 1.15, ("float path",))],
        baselines={"float path": (unscreened, _exact_check(problem))},
    )


@contextmanager
def _screen_off() -> Iterator[None]:
    _linclass.allow_screen(False)
    try:
        yield
    finally:
        _linclass.allow_screen(True)


def threads(lineup: Lineup) -> Iterator[Heat]:
    for call in ("predict", "decision_function"):
        for shape in [(4096, 768, 1000), (20_000, 384, 150), (512, 2048, 4000)]:
            spec = Spec(*shape, call)
            yield lineup.heat(spec, "2 threads", partial(_thread_race, spec))


def _thread_race(spec: Spec) -> Race:
    problem = replace(synthetic(spec), name="2 threads")
    variant = ours.variant(problem)
    one, two = (replace(variant, context=partial(_thread_count, count)) for count in (1, 2))
    return Race(
        problem,
        two,
        [Speedup(1.7, ("one thread",))],
        baselines={"one thread": (one, _exact_check(problem))},
    )


@contextmanager
def _thread_count(count: int) -> Iterator[None]:
    before = lc.get_num_threads()
    lc.set_num_threads(count)
    try:
        yield
    finally:
        lc.set_num_threads(before)


def _exact_check(problem: Problem) -> Check:
    return partial(Reference(problem).check, exact=True)
