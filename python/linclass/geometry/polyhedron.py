"""Questions about {x : A x <= b} that take linear programming."""

import numpy as np

from .._arrays import Array
from .._optional import require

# The solver's tolerances are absolute. Each round magnifies the problem around the last solution.
_SOLVER_RESOLUTION = 1e-6
_ROUNDS = 4
_FAR = 1e15
_ROUNDING = 8 * np.finfo(np.float64).eps


def is_empty(A: Array, b: Array, strict: Array) -> bool:
    """`strict` marks the rows that hold with `<`."""
    if _fails_everywhere(A, b, strict):
        return True
    planes = A.any(axis=1)
    A, b, strict = *_balanced(A[planes], b[planes]), strict[planes]
    if _independent(A):
        return False
    room, _ = _room(A, b)
    if room == 0 and strict.any():  # No volume, but the class may win ties on a flat set.
        return _room(A, b, strict)[0] <= 0
    return room < 0


def faces(A: Array, b: Array, strict: Array) -> Array:
    """A mask of the rows that bound the volume of the polyhedron along a face.

    Of rows in one hyperplane, it has the first of the longest: that class rises fastest beyond.
    """
    found = np.zeros(len(A), bool)
    if _fails_everywhere(A, b, strict):
        return found
    planes = np.flatnonzero(A.any(axis=1))
    planes = planes[np.argsort(-np.abs(A[planes]).max(axis=1), kind="stable")]
    found[planes] = _needed_rows(*_balanced(A[planes], b[planes]))
    return found


def _fails_everywhere(A: Array, b: Array, strict: Array) -> bool:
    """Whether a row of zeros, a rival with the same weights, leaves nothing."""
    return bool((~A.any(axis=1) & ((b < 0) | ((b == 0) & strict))).any())


def _balanced(A: Array, b: Array) -> tuple[Array, Array]:
    """The same polyhedron in other units, where no row or column is small. Nothing is rounded."""
    A = A[:, A.any(axis=0)]
    if not A.size:
        return A, b
    A = np.ldexp(A, -np.frexp(np.abs(A).max(axis=0))[1])
    exponents = np.frexp(np.abs(A).max(axis=1))[1]
    largest = (np.frexp(b)[1] - exponents).max()
    return np.ldexp(A, -exponents[:, None]), np.ldexp(b, -exponents - max(largest - 500, 0))


def _independent(A: Array) -> bool:
    """Independent rows can take any values together, so each of them is a face."""
    return not len(A) or (len(A) <= A.shape[1] and np.linalg.matrix_rank(A, 1e-8) == len(A))


def _needed_rows(A: Array, b: Array) -> Array:
    needed = np.ones(len(A), bool)
    if _independent(A):
        return needed
    if _room(A, b)[0] <= 0:
        return ~needed
    # From the last, so that the first of coincident rows is the one left.
    for row in reversed(range(len(A))):
        if not needed[row]:
            continue
        # A row is needed if some point breaks it and no other.
        rows = np.flatnonzero(needed)
        signs = np.where(rows == row, -1.0, 1.0)
        room, binding = _room(A[rows] * signs[:, None], b[rows] * signs)
        if room <= 0:
            needed[row] = False
            needed[rows[_implied(A[rows], b[rows], binding & (rows != row))]] = False
    return needed


def _implied(A: Array, b: Array, corner: Array) -> Array:
    """The rows that are clearly sums of the rows of a corner, and need no program of their own."""
    shares = A @ np.linalg.pinv(A[corner])
    spanned = np.abs(shares @ A[corner] - A).max(axis=1) <= _ROUNDING
    slack = b - shares @ b[corner]
    clear = slack > _SOLVER_RESOLUTION * (np.abs(b) + np.abs(shares) @ np.abs(b[corner]))
    implied: Array = spanned & clear & (shares >= 0).all(axis=1) & ~corner
    return implied


def _room(A: Array, b: Array, among: Array | None = None) -> tuple[int, Array]:
    """The sign of the most slack that all rows, or those `among`, can have at one point.

    It is 0 if that is within rounding of none. Also gives a mask of the rows that limit it.
    """
    linprog = require("scipy.optimize", extra="geometry").linprog
    features = A.shape[1]
    constraints = np.column_stack([A, np.ones(len(A)) if among is None else among])
    objective = np.append(np.zeros(features), -1.0)
    bounds = [(None, None)] * features + [(None, 1.0)]
    x = np.zeros(features)
    unit = -b.min() if b.min() < 0 else min(b[b > 0], default=1.0)
    for _ in range(_ROUNDS):
        limits = np.clip(b - A @ x, None, _FAR * unit) / unit
        solution = linprog(objective, constraints, limits, bounds=bounds)
        if solution.status == 2 and among is not None:  # Infeasible.
            return -1, among
        if solution.status != 0:
            raise ArithmeticError(f"the linear program failed: {solution.message}")
        x += unit * solution.x[:-1]
        slack = unit * solution.x[-1]
        shares = -solution.ineqlin.marginals
        noise = _ROUNDING * (shares @ (np.abs(b) + np.abs(A) @ np.abs(x)))
        unit *= _SOLVER_RESOLUTION
        if abs(slack) > max(unit, noise):
            return int(np.sign(slack)), shares > 0
        if unit <= noise:
            break
    return 0, shares > 0
