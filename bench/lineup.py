"""Enters the usual contestants for a problem."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bench import floor, ours, peers
from bench.outcome import Outcome
from bench.problem import Problem, synthetic
from bench.race import Race, Referee
from bench.spec import Spec
from bench.targets import targets_for


@dataclass(frozen=True)
class Heat:
    """One row of the table, not yet run, so that a failure costs that row alone."""

    spec: Spec
    name: str
    run: Callable[[], Outcome]


@dataclass(frozen=True)
class Lineup:
    options: Namespace
    peers: list[str]
    referee: Referee

    def race(self, problem: Problem, real_model: bool = False) -> Race:
        threads = self.options.threads
        race = Race(
            problem,
            ours.variant(problem),
            targets_for(problem.spec, real_model),
            {name: peers.load(name).variants(problem, threads) for name in self.peers},
            floor=floor.variants(problem, threads),
        )
        if problem.spec.call != "depth":
            return race
        scoring = replace(problem, spec=replace(problem.spec, call="decision_function"))
        return replace(race, baselines={"decision_function": (ours.variant(scoring), None)})

    def heat(self, spec: Spec, name: str, make_race: Callable[[], Race]) -> Heat:
        return Heat(spec, name, lambda: self.referee.run(make_race()))

    def given(self, problem: Problem, real_model: bool = False) -> Heat:
        return self.heat(problem.spec, problem.name, partial(self.race, problem, real_model))

    def synthetic(self, specs: Iterable[Spec]) -> Iterator[Heat]:
        def make_race(spec: Spec) -> Race:
            return self.race(synthetic(spec))

        return (self.heat(spec, "", partial(make_race, spec)) for spec in specs)
