"""Boundaries, regions and equivalent forms of a model."""

from .hyperplane import Hyperplane
from .region import ConvexRegion

__all__ = ["ConvexRegion", "Hyperplane"]
