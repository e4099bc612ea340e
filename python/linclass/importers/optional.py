"""Importing a library that only one importer needs."""

import importlib
from typing import Any


def require(module: str, *, extra: str) -> Any:
    """Import `module`, or say which extra of linclass installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. This importer needs it: pip install 'linclass[{extra}]'", name=error.name
        ) from error
