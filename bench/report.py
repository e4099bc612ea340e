"""Prints results as Markdown, a row as soon as it is measured."""

import sys
from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.outcome import FLOOR, OURS, Outcome

WORST_SHOWN = 5
TIME_WIDTH = 9


def print_header(header: Mapping[str, str]) -> None:
    for key, value in header.items():
        print(f"- {key}: {value}")


class Table:
    def __init__(self, title: str, peers: Sequence[str], verbose: bool) -> None:
        self._timed = [OURS, *peers, FLOOR]
        self._verbose = verbose
        # Each heading with its width, negative for a column of text.
        self._columns = {
            "work": -28,
            "shape": 16,
            **{name: max(len(name), TIME_WIDTH) for name in self._timed},
            "fastest peer": -12,
            "ratio": 6,
            "to floor": 8,
            "holds": -5,
            "target": -19,
        }
        print(f"\n## {title}\n")
        self._print(list(self._columns))
        rules = ["-" * (abs(w) - 1) + (":" if w > 0 else "-") for w in self._columns.values()]
        self._print(rules)

    def add(self, outcome: Outcome) -> None:
        holds = {True: "yes", False: "NO", None: "-"}[outcome.holds]
        targets = "; ".join(
            f"**{verdict.target}**" if verdict.holds is False else verdict.target
            for verdict in outcome.verdicts
        )
        self._print(
            [
                _work(outcome),
                outcome.spec.shape,
                *(_microseconds(outcome.times.get(name)) for name in self._timed),
                outcome.fastest_peer or "-",
                _ratio(outcome.speedup()),
                _ratio(outcome.floor_ratio),
                "FAIL" if outcome.failure else holds,
                targets,
            ]
        )
        if self._verbose:
            for name, variants in outcome.auditions.items():
                for variant, seconds in variants.items():
                    print(f"{_microseconds(seconds):>14}  {name}: {variant}", file=sys.stderr)

    def _print(self, cells: Sequence[str]) -> None:
        padded = (
            cell.rjust(width) if width > 0 else cell.ljust(-width)
            for cell, width in zip(cells, self._columns.values(), strict=True)
        )
        print(f"| {' | '.join(padded)} |", flush=True)


def print_summary(outcomes: Sequence[Outcome], predict_mean_target: float | None) -> None:
    judged = [outcome.holds for outcome in outcomes if outcome.holds is not None]
    print(f"\n- Targets hold on {sum(judged)} of {len(judged)} rows.")
    raced = [(ratio, outcome) for outcome in outcomes if (ratio := outcome.speedup())]
    if len(raced) > 1:
        mean = geometric_mean(ratio for ratio, _ in raced)
        print(f"- Geometric mean over the fastest peer: {mean:.2f}x.")
        predictions = [ratio for ratio, outcome in raced if outcome.spec.call == "predict"]
        if predict_mean_target and predictions:
            mean = geometric_mean(predictions)
            verdict = "holds" if mean >= predict_mean_target else "is missed"
            print(f"- For predict: {mean:.2f}x. The target of {predict_mean_target:g}x {verdict}.")
    if len(raced) > WORST_SHOWN:
        raced.sort(key=lambda pair: pair[0])
        for title, chosen in (("Worst", raced[:WORST_SHOWN]), ("Best", raced[:-4:-1])):
            print(f"- {title}:")
            for ratio, outcome in chosen:
                print(
                    f"  - {ratio:.2f}x {outcome.fastest_peer} ({_ratio(outcome.floor_ratio)} to "
                    f"floor): {outcome.spec.shape} {_work(outcome)}"
                )
    for outcome in outcomes:
        for note in filter(None, [outcome.failure, *outcome.notes]):
            print(f"- {outcome.spec.shape} {_work(outcome)}: {note}")


def _work(outcome: Outcome) -> str:
    spec = outcome.spec
    return " ".join(filter(None, [spec.call, spec.dtype, spec.layout, outcome.name]))


def _microseconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    rounded = float(f"{seconds * 1e6:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def _ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"
