"""Data frames, Arrow tables and named rows as X."""

from collections.abc import Callable
from typing import Any

from .._errors import Shape
from .._linclass import Refusal
from .readers import read_table
from .scoring import score_table
from .shortcuts import shortcut_for
from .table import Names


def scorer_for(kind: type, otherwise: Callable[..., Any]) -> Callable[..., Any]:
    """How to score objects of this type. Those that prove not to be tables go to `otherwise`."""
    shortcut = shortcut_for(kind)

    def score(
        native: Callable[[object, object], Any], X: Any, out: Any, shape: Shape, names: Names
    ) -> Any:
        if shortcut is not None and (ready := shortcut(X, names)) is not None:
            try:
                if (result := native(ready, out)) is not None:
                    return result
            except Refusal:
                pass  # The full reading below meets the same fault, and names its column.
        table = read_table(X, names)
        if table is None:
            return otherwise(native, X, out, shape, names)
        return score_table(native, table, out, shape)

    return score
