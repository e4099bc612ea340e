"""Fixed lists of shapes, raced against every peer."""

from collections.abc import Iterator

from bench.lineup import Heat, Lineup
from bench.spec import CALLS, combinations

ONE_ROW = [(1, 64, 10), (1, 768, 1000)]
STANDARD = [
    *ONE_ROW,
    (256, 64, 10),
    (1_000_000, 32, 1),
    (1_000_000, 16, 3),
    (60_000, 784, 10),
    (2048, 384, 150),
    (4096, 768, 1000),
]
FEW_FEATURES = [
    (100_000, 2, 1),
    (100_000, 2, 3),
    (100_000, 3, 16),
    (50_000, 5, 40),
    (8192, 8, 1000),
]
MIDDLING_CLASSES = [(20_000, 16, 17), (10_000, 100, 24), (10_000, 64, 33), (4096, 300, 64)]
FEW_ROWS = [(2, 64, 10), (3, 768, 1000), (7, 300, 50), (17, 2000, 5), (32, 384, 150)]
POWERS_OF_TWO = [(4096, 256, 16), (4096, 1024, 8), (2048, 1024, 256), (1024, 4096, 64)]
LARGE_WEIGHTS = [(1, 4096, 10_000), (8, 1024, 10_000), (128, 2048, 10_000)]
AWKWARD = [*FEW_FEATURES, *MIDDLING_CLASSES, *FEW_ROWS, *POWERS_OF_TWO, *LARGE_WEIGHTS]
BY_CLASS_COUNT = [(100_000, 16, 3), (10_000, 128, 16), (2048, 384, 150), (1024, 768, 1000)]


def standard(lineup: Lineup) -> Iterator[Heat]:
    calls, dtypes = lineup.options.call, lineup.options.dtype
    specs = combinations(ONE_ROW, calls, dtypes, ["vector"])
    return lineup.synthetic(specs + combinations(STANDARD, calls, dtypes, lineup.options.layout))


def awkward(lineup: Lineup) -> Iterator[Heat]:
    options = lineup.options
    return lineup.synthetic(combinations(AWKWARD, options.call, options.dtype, options.layout))


def calls(lineup: Lineup) -> Iterator[Heat]:
    """Every call, once in each regime."""
    shapes = [(1, 64, 10), (50_000, 64, 10), (1024, 384, 150)]
    return lineup.synthetic(combinations(shapes, list(CALLS), ["float32"], ["C"]))


def depth(lineup: Lineup) -> Iterator[Heat]:
    return lineup.synthetic(combinations(ONE_ROW + BY_CLASS_COUNT, ["depth"], ["float32"], ["C"]))


def outputs(lineup: Lineup) -> Iterator[Heat]:
    """Probabilities, top-k and narrow input types."""
    return lineup.synthetic(
        combinations(BY_CLASS_COUNT, ["predict_proba", "top_k"], ["float32"], ["C"])
        + combinations(BY_CLASS_COUNT, ["predict"], ["uint8", "float16"], ["C"])
    )
