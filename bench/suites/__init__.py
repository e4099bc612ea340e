"""Named groups of measurements. Each is a function from a Lineup to its heats."""

import importlib
from collections.abc import Collection
from typing import Any, NamedTuple

from bench.peers import PEERS


class Suite(NamedTuple):
    """The module that holds the function of the suite's name, and the peers that it can race."""

    module: str
    peers: Collection[str] = PEERS


SUITES = {
    "standard": Suite("shapes"),
    "awkward": Suite("shapes"),
    "calls": Suite("shapes"),
    "depth": Suite("shapes"),
    "nearest": Suite("boundaries", ("numpy",)),
    "outputs": Suite("shapes"),
    "ties": Suite("against_ourselves", ()),
    "screen": Suite("against_ourselves", ()),
    "threads": Suite("against_ourselves", ()),
    "startup": Suite("starting", ()),
    "sparse": Suite("text", ("scipy", "sklearn")),
    "frames": Suite("tables", ("numpy", "sklearn")),
    "pipeline": Suite("estimators", ("sklearn",)),
}


def load(name: str) -> Any:
    return getattr(importlib.import_module(f"{__name__}.{SUITES[name].module}"), name)
