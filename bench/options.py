"""The command line."""

import argparse
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from bench.peers import PEERS
from bench.spec import CALLS, DTYPES, LAYOUTS
from bench.suites import SUITES

DESCRIPTION = """\
Race linclass against other libraries, check every answer, and print a Markdown table.
With no work named, runs the standard suite. Lists take commas, repetition or "all".
Exits with 1 if linclass fails or gives a wrong answer; a missed target is only reported.
"""
EXAMPLES = """\
examples:
  python -m bench --shape 256x64x10 --call predict,top_k --peers numpy,numba
  python -m bench --seed 1 --count 40 --json sweep.json
  python -m bench --seed 2 --mix --isa avx2
  python -m bench --suite ties,screen
  python -m bench.chart sweep.json sweep.png
"""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=DESCRIPTION,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def add_list(flag: str, known: Collection[str], note: str, all_: Collection[str] = ()) -> None:
        parser.add_argument(
            flag,
            action="extend",
            type=_names(known, all_ or known),
            help=f"{', '.join(known)}. {note}",
        )

    add = parser.add_argument
    add("--shape", action="append", type=_shape, metavar="NxDxC", help="C = 1 is a binary model")
    add(
        "--case",
        action="append",
        type=_existing_file,
        metavar="FILE.npz",
        help="holds weights, bias, and X or the CSR parts data, indices and indptr",
    )
    add_list("--suite", SUITES, "standard and awkward follow --call, --dtype and --layout")
    add("--seed", type=int, help="sweep random shapes from this seed")
    add("--count", type=_at_least(int, 1), help="shapes in the sweep (default: 40)")
    add(
        "--mix",
        action="store_true",
        help="draw each sweep shape's call, type and layout at random, from all or those listed",
    )
    add(
        "--max-work",
        type=_at_least(float, 100),
        default=4e9,
        metavar="N",
        help="most rows x features x classes of a sweep shape (default: %(default).0e)",
    )
    add_list("--call", CALLS, "plain_ ones are the functions on plain arrays (default: predict)")
    add_list("--dtype", DTYPES, "mixed is float32 X with float64 weights (default: float32)")
    add_list(
        "--layout",
        (*LAYOUTS, "vector"),
        "strided is every second column; vector is one row as a 1-D array (default: C)",
        LAYOUTS,
    )
    add_list("--peers", (*PEERS, "none"), "(default: those installed)", PEERS)
    add("--threads", type=_at_least(int, 1), default=1, help="for everyone (default: 1)")
    add(
        "--isa",
        help="our instruction set, such as avx512vnni, avx512, avxvnni, avx2 or baseline; "
        "avx2 and avxvnni limit the peers to AVX2 too",
    )
    add(
        "--budget",
        type=_at_least(float, 0),
        default=0.04,
        metavar="SECONDS",
        help="timing per contestant and shape (default: %(default)s)",
    )
    add("--verbose", action="store_true", help="also print the time of every variant of a peer")
    add("--json", type=Path, metavar="FILE", help="also write the results here")

    options = parser.parse_args(arguments)
    if options.json and not options.json.parent.is_dir():
        parser.error(f"argument --json: no such directory: {options.json.parent}")
    if options.seed is None and (options.count or options.mix):
        options.seed = 0
    if not (options.shape or options.case or options.suite or options.seed is not None):
        options.suite = ["standard"]
    options.count = options.count or 40
    options.call = options.call or (list(CALLS) if options.mix else ["predict"])
    options.dtype = options.dtype or (list(DTYPES) if options.mix else ["float32"])
    options.layout = options.layout or (list(LAYOUTS) if options.mix else ["C"])
    return options


def _names(known: Collection[str], everything: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = list(everything) if text == "all" else text.split(",")
        for name in chosen:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return chosen

    return names


def _shape(text: str) -> tuple[int, ...]:
    sizes = text.lower().split("x")
    if len(sizes) != 3 or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise argparse.ArgumentTypeError(f"{text!r} is not ROWSxFEATURESxCLASSES, as in 256x64x10")
    return tuple(map(int, sizes))


def _at_least(convert: Callable[[str], float], least: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = convert(text)
        if not value >= least:
            raise argparse.ArgumentTypeError(f"{text} is less than {least}")
        return value

    return number


def _existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return Path(text)
