"""Importing a library that linclass does not require."""

import importlib
from typing import Any


def require(module: str, *, extra: str) -> Any:
    """Import `module`, or say which extra of linclass installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. To use this feature: pip install 'linclass[{extra}]'", name=error.name
        ) from error
