"""Runs the work that the command line names."""

import json
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import linclass as lc
from bench import machine, peers, report, suites, timing
from bench.environment import limited_to_avx2
from bench.lineup import Heat, Lineup
from bench.outcome import Outcome
from bench.problem import from_case
from bench.race import Referee
from bench.spec import Spec, combinations, random_specs
from bench.suites import SUITES
from bench.targets import SWEEP_MEAN, has_int8_dot

SWEEP = "sweep"


def run(options: Namespace) -> int:
    lineup, header = _prepare(options)
    report.print_header(header)
    results: dict[str, list[Outcome]] = {}
    try:
        for title, peer_names, heats in _sections(lineup):
            table = report.Table(title, peer_names, options.verbose)
            outcomes = results.setdefault(title, [])
            for heat in heats:
                outcomes.append(_attempt(heat))
                table.add(outcomes[-1])
            held_to_mean = title == SWEEP and options.threads == 1 and has_int8_dot()
            report.print_summary(outcomes, SWEEP_MEAN if held_to_mean else None)
    finally:
        if options.json:
            rows = [{"section": title, **o.as_json()} for title in results for o in results[title]]
            options.json.write_text(json.dumps({"run": header, "results": rows}, indent=1) + "\n")
    return int(any(outcome.failure for outcomes in results.values() for outcome in outcomes))


def _prepare(options: Namespace) -> tuple[Lineup, dict[str, str]]:
    asked = [name for name in peers.PEERS if name in (options.peers or peers.PEERS)]
    if not (options.shape or options.case or options.seed is not None):
        asked = [name for name in asked if any(name in SUITES[s].peers for s in options.suite)]
    absent = [name for name in asked if not peers.is_installed(name)]
    if absent and options.peers:
        sys.exit(f"not installed: {', '.join(absent)}")
    names = [name for name in asked if name not in absent]
    for name in names:
        peers.load(name)

    header = {"Command": " ".join(["python -m bench", *sys.argv[1:]]), **machine.describe(names)}
    if absent:
        header["Not installed"] = ", ".join(absent)
    uncounted = []
    if limited_to_avx2() and "avx512" in lc.available_isas():
        uncounted = [name for name in names if not peers.PEERS[name].can_limit_isa]
        header["Peers"] = "limited to AVX2"
        if uncounted:
            header["Shown but not counted, as they cannot be limited"] = ", ".join(uncounted)
    elif options.isa and not limited_to_avx2():
        header["Peers"] = "not limited: they use the best instructions of this CPU"
    if options.seed is not None:
        header["Sweep"] = (
            f"seed {options.seed}, {options.count} log-uniform shapes, at most 1 GB an array and "
            f"{options.max_work:.2g} multiply-adds a call"
        )
    header["Times"] = (
        f"µs per call, best of up to {timing.ROUNDS} interleaved loops, "
        f"less {timing.loop_overhead() * 1e9:.0f} ns for the loop"
    )
    referee = Referee(options.budget, options.threads > 1, uncounted)
    return Lineup(options, names, referee), header


def _sections(lineup: Lineup) -> Iterator[tuple[str, list[str], Iterator[Heat]]]:
    options = lineup.options
    kinds = options.call, options.dtype, options.layout
    if options.shape:
        yield "shapes", lineup.peers, lineup.synthetic(combinations(options.shape, *kinds))
    if options.case:
        yield "cases", lineup.peers, _cases(lineup)
    for name in dict.fromkeys(options.suite or ()):
        entered = [peer for peer in lineup.peers if peer in SUITES[name].peers]
        yield name, entered, suites.load(name)(replace(lineup, peers=entered))
    if options.seed is not None:
        yield SWEEP, lineup.peers, lineup.synthetic(_sweep(options))


def _cases(lineup: Lineup) -> Iterator[Heat]:
    options = lineup.options
    seen = set()
    for path, call, dtype, layout in product(
        options.case, options.call, options.dtype, options.layout
    ):
        try:
            problem = from_case(path, call, dtype, layout)
        except ValueError as error:
            sys.exit(f"cannot read the case {path}: {error}")
        if problem is None:
            print(f"{call} on {dtype} does not apply to {path.name}", file=sys.stderr)
        elif (path, problem.spec) not in seen:
            seen.add((path, problem.spec))
            yield lineup.given(problem, real_model=True)


def _sweep(options: Namespace) -> Iterator[Spec]:
    """One sweep of mixed kinds, or one sweep for each call, type and layout."""
    draws = [(options.call, options.dtype, options.layout)]
    if not options.mix:
        draws = [([call], [dtype], [layout]) for call, dtype, layout in product(*draws[0])]
    for calls, dtypes, layouts in draws:
        specs = random_specs(options.seed, calls, dtypes, layouts, options.max_work)
        yield from islice(specs, options.count)


def _attempt(heat: Heat) -> Outcome:
    try:
        return heat.run()
    except Exception as error:
        traceback.print_exc(limit=-2)
        return Outcome(heat.spec, heat.name, failure=f"{type(error).__name__}: {error}")
