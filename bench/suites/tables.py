"""Data frames: a batch beside `to_numpy` plus NumPy, and one row beside scikit-learn."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from bench import floor, ours
from bench.lineup import Heat, Lineup
from bench.outcome import Speedup
from bench.peers import numpy_peer, sklearn_peer
from bench.peers.finishing import finishes
from bench.problem import Array, synthetic
from bench.race import Race
from bench.spec import Spec
from bench.timing import Variant

FEATURES = 32
COLUMN_TYPES = {"": ["float64"], "mixed columns": ["float64", "float32", "int64", "int32"]}

# How to make each kind of input from its columns.
MAKERS: dict[str, Callable[[dict[str, Array]], Any]] = {
    "pandas": pd.DataFrame,
    "Polars": pl.DataFrame,
    "Arrow": pa.table,
    "Series": lambda columns: pd.DataFrame(columns).iloc[0],
    "dict": lambda columns: {name: column.item() for name, column in columns.items()},
}
TO_NUMPY: dict[str, Callable[[Any], Array]] = {
    "pandas": lambda frame: frame.to_numpy(),
    "Polars": lambda frame: frame.to_numpy(),
    "Arrow": lambda table: np.stack([column.to_numpy() for column in table.columns]).T,
}


def frames(lineup: Lineup) -> Iterator[Heat]:
    pa.set_cpu_count(lineup.options.threads)
    work = [
        (Spec(100_000, FEATURES, classes, dtype="float64", layout=kind), name)
        for kind in TO_NUMPY
        for name in COLUMN_TYPES
        for classes in (1, 10)
    ]
    work += [(Spec(1, FEATURES, 10, dtype="float64", layout=kind), "") for kind in MAKERS]
    for spec, name in work:
        yield lineup.heat(spec, name, partial(_race, spec, name, lineup))


def _race(spec: Spec, name: str, lineup: Lineup) -> Race:
    problem = replace(synthetic(replace(spec, layout="F")), spec=spec, name=name)
    types, columns = COLUMN_TYPES[name], {}
    for index in range(spec.features):
        column = columns[f"x{index}"] = (4 * problem.X[:, index]).astype(types[index % len(types)])
        problem.X[:, index] = column
    model = ours.build_model(problem, feature_names=list(columns))
    X = MAKERS[spec.layout](columns)

    # The peers take no Series or dict, so they get that row as a pandas frame.
    kind = spec.layout if spec.layout in TO_NUMPY else "pandas"
    frame, to_numpy = MAKERS[kind](columns), TO_NUMPY[kind]
    estimator = sklearn_peer.estimator_for(problem)
    estimator.feature_names_in_ = np.array(list(columns), dtype=object)

    def converting(name: str, function: Callable[[Array], Any]) -> Variant:
        return Variant(f"to_numpy, {name}", lambda: function(to_numpy(frame)))

    pipelines = numpy_peer.pipelines(problem, finishes(problem))
    entries = {
        "numpy": [converting(name, function) for name, function in pipelines.items()],
        "sklearn": [Variant("predict", lambda: estimator.predict(frame), sklearn_peer.unchecked)],
    }
    return Race(
        problem,
        Variant("predict", lambda: model.predict(X)),
        [Speedup(10, ("sklearn",)) if spec.rows == 1 else Speedup(3, ("numpy",))],
        {peer: variants for peer, variants in entries.items() if peer in lineup.peers},
        # Mixed columns are smaller than the array that the floor would read.
        floor=floor.variants(problem, lineup.options.threads) if len(types) == 1 else (),
    )
