"""Runs one race: checks each contestant's answer, picks its best variant, and times them all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bench import timing
from bench.outcome import FLOOR, OURS, Outcome, Target
from bench.problem import Problem
from bench.reference import Reference, WrongAnswerError
from bench.timing import Variant

# A variant this many times slower than the best of its contestant, or a peer this many times
# slower than the fastest, cannot win. It gets no more time than it takes to find that out.
HOPELESS = 3.0

Check = Callable[[Any], None]


@dataclass(frozen=True)
class Race:
    """`baselines` are other runs of linclass that a target compares with; they bring any check."""

    problem: Problem
    ours: Variant
    targets: Sequence[Target]
    peers: Mapping[str, Iterable[Variant]] = field(default_factory=dict)
    baselines: Mapping[str, tuple[Variant, Check | None]] = field(default_factory=dict)
    floor: Iterable[Variant] = ()


@dataclass(frozen=True)
class Referee:
    budget: float
    threaded: bool = False
    uncounted_peers: Sequence[str] = ()

    def run(self, race: Race) -> Outcome:
        reference = Reference(race.problem)
        outcome = Outcome(race.problem.spec, race.problem.name, list(race.targets))
        entries: dict[str, tuple[Iterable[Variant], Check | None]] = {
            OURS: ([race.ours], partial(reference.check, exact=True)),
            **{name: ([variant], check) for name, (variant, check) in race.baselines.items()},
            **{
                name: (variants, partial(reference.check, exact=False))
                for name, variants in race.peers.items()
            },
            FLOOR: (race.floor, None),
        }
        finalists: dict[str, tuple[float, Variant]] = {}
        for name, (variants, check) in entries.items():
            own = name == OURS or name in race.baselines
            if best := self._audition(name, variants, check, own, outcome):
                finalists[name] = best
            elif own:
                return outcome
        outcome.peers = [n for n in finalists if n in race.peers and n not in self.uncounted_peers]
        outcome.variants = {name: variant.name for name, (_, variant) in finalists.items()}
        outcome.times = {name: seconds for name, (seconds, _) in finalists.items()}

        limit = HOPELESS * min((outcome.times[name] for name in outcome.peers), default=0)
        names = [
            name
            for name, seconds in outcome.times.items()
            if name not in race.peers or seconds < max(limit, self.budget)
        ]
        times = timing.interleave([finalists[n][1] for n in names], self.budget, self.threaded)
        outcome.times.update(zip(names, times, strict=True))
        return outcome

    def _audition(
        self,
        name: str,
        variants: Iterable[Variant],
        check: Check | None,
        own: bool,
        outcome: Outcome,
    ) -> tuple[float, Variant] | None:
        """The contestant's fastest variant among those that are right, and its rough time."""
        times: dict[Variant, float] = {}
        for variant in variants:
            try:
                answer, seconds = timing.first_call(variant)
                if check:
                    check(answer)
            except WrongAnswerError as error:
                if own:
                    outcome.failure = f"wrong answer from {name}: {error}"
                else:
                    outcome.notes.append(f"left out {name} ({variant.name}): {error}")
            else:
                times[variant] = seconds
                del answer
        # A first call may compile or pack, so a variant's time is only trusted from its second.
        for turn in range(3):
            for variant, seconds in times.items():
                close = seconds < HOPELESS * min(times.values()) and len(times) > 1
                if turn == 0 or (close and seconds < self.budget):
                    again = timing.sample(variant, self.budget / 40, self.threaded)
                    times[variant] = min(seconds, again)
        outcome.auditions[name] = {variant.name: seconds for variant, seconds in times.items()}
        if not times:
            return None
        best = min(times, key=times.__getitem__)
        return times[best], best
