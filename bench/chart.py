"""Draws the ratios of a sweep: `python -m bench.chart sweep.json sweep.png`."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from bench.outcome import FLOOR_MARGIN

# The most classes of each group, its name and its colour.
GROUPS = [
    (1, "binary", "#0072b2"),
    (16, "2 to 16 classes", "#009e73"),
    (256, "17 to 256 classes", "#e69f00"),
    (float("inf"), "more classes", "#cc79a7"),
]


def draw(results: list[dict[str, Any]], run: dict[str, str]) -> Figure:
    """One bar a shape, from level with the fastest peer, the greatest gain first."""
    results = sorted(results, key=lambda result: result["ratio"])
    figure = Figure(figsize=(8, 1.8 + 0.16 * len(results)), layout="constrained")
    axes = figure.subplots()
    fewest = 0.0
    for most, name, colour in GROUPS:
        group = {y: r["ratio"] for y, r in enumerate(results) if fewest < r["classes"] <= most}
        if group:
            lengths = [ratio - 1 for ratio in group.values()]
            axes.barh(list(group), lengths, left=1, height=0.75, color=colour, label=name)
        fewest = most
    for y, result in enumerate(results):
        text = f" {result['ratio']:.2f}x {result['fastest_peer']}"
        if (floor_ratio := result["floor_ratio"]) and floor_ratio <= FLOOR_MARGIN:
            text += f", {floor_ratio:.2f} of the floor"
        axes.text(max(result["ratio"], 1), y, text, va="center", fontsize=7)

    varying = [key for key in ("call", "dtype", "layout") if len({r[key] for r in results}) > 1]
    labels = [" ".join([*(r[key] for key in varying), _shape(r)]) for r in results]
    axes.set_yticks(range(len(results)), labels, fontsize=7)
    axes.set_ylim(-0.8, len(results) - 0.2)
    axes.set_ylabel("rows x features x classes")
    axes.set_xscale("log")
    axes.set_xlim(min(results[0]["ratio"], 1) / 1.1, max(results[-1]["ratio"], 1) * 2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("speed over the fastest peer on each shape")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(GROUPS), frameon=False, fontsize=8)

    mean = geometric_mean(result["ratio"] for result in results)
    work = "all calls" if "call" in varying else results[0]["call"]
    headline = f"linclass, {work}: {mean:.2f}x, geometric mean of {len(results)} shapes"
    axes.set_title(f"{headline}\n{run['CPU']}; {run['linclass']}", fontsize=9)
    return figure


def _shape(result: dict[str, Any]) -> str:
    return " x ".join(f"{result[key]:,}" for key in ("rows", "features", "classes") if result[key])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="written by python -m bench --json")
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    try:
        document = json.loads(options.results.read_text())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.results}: {error}")
    raced = [result for result in document["results"] if result["ratio"]]
    if not raced:
        parser.error(f"{options.results} holds no race against a peer")
    sweep = [result for result in raced if result["section"] == "sweep"]
    draw(sweep or raced, document["run"]).savefig(options.picture, dpi=130)


if __name__ == "__main__":
    main()
