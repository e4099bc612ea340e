"""The result of a race, and the kinds of target that it is held to."""

from dataclasses import asdict, dataclass, field
from typing import Any

from bench.spec import Spec

OURS = "linclass"
FLOOR = "floor"
FLOOR_MARGIN = 1.25


@dataclass(frozen=True)
class Verdict:
    """`holds` is None when the contestant to compare with did not run."""

    target: str
    holds: bool | None


@dataclass(frozen=True)
class Speedup:
    """At least `ratio` times as fast as the best of `over`, by default the fastest peer."""

    ratio: float
    over: tuple[str, ...] = ()
    or_near_floor: bool = False

    def judge(self, outcome: Outcome) -> Verdict:
        whom = "/".join(self.over) or "fastest"
        speedup = outcome.speedup(self.over)
        slower = self.ratio < 1
        text = f"≤{1 / self.ratio:g}x time of {whom}" if slower else f"{self.ratio:g}x {whom}"
        if self.over and speedup:
            text += f" ({1 / speedup if slower else speedup:.2f})"
        if self.or_near_floor:
            text += " or floor"
            if outcome.floor_ratio and outcome.floor_ratio <= FLOOR_MARGIN:
                return Verdict(text, True)
        return Verdict(text, None if speedup is None else speedup >= self.ratio)


@dataclass(frozen=True)
class TimeLimit:
    seconds: float

    def judge(self, outcome: Outcome) -> Verdict:
        return Verdict(f"under {self.seconds * 1000:g} ms", outcome.times[OURS] < self.seconds)


Target = Speedup | TimeLimit


@dataclass
class Outcome:
    """`times` are seconds per call. `peers` are the contestants that count as the fastest peer."""

    spec: Spec
    name: str
    targets: list[Target] = field(default_factory=list)
    times: dict[str, float] = field(default_factory=dict)
    peers: list[str] = field(default_factory=list)
    variants: dict[str, str] = field(default_factory=dict)
    auditions: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None

    @property
    def fastest_peer(self) -> str | None:
        return min(self.peers, key=self.times.__getitem__, default=None)

    def speedup(self, over: tuple[str, ...] = ()) -> float | None:
        times = [self.times[name] for name in over or self.peers if name in self.times]
        return min(times) / self.times[OURS] if times else None

    @property
    def floor_ratio(self) -> float | None:
        return self.times[OURS] / self.times[FLOOR] if FLOOR in self.times else None

    @property
    def verdicts(self) -> list[Verdict]:
        return [] if self.failure else [target.judge(self) for target in self.targets]

    @property
    def holds(self) -> bool | None:
        results = [verdict.holds for verdict in self.verdicts]
        if self.failure or False in results:
            return False
        return None if None in results or not results else True

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **asdict(self.spec),
            "seconds": self.times,
            "variants": self.variants,
            "fastest_peer": self.fastest_peer,
            "ratio": self.speedup(),
            "floor_ratio": self.floor_ratio,
            "targets": [asdict(verdict) for verdict in self.verdicts],
            "holds": self.holds,
            "notes": self.notes,
            "failure": self.failure,
        }
