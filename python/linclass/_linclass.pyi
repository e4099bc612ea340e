from typing import Any, ClassVar, Protocol

from numpy.typing import NDArray

version: str
compiler: str

class Refusal(Exception):
    """args: (reason, detail)."""

class Kind:
    multiclass: ClassVar[Kind]
    binary: ClassVar[Kind]
    multilabel: ClassVar[Kind]

class Link:
    none: ClassVar[Link]
    softmax: ClassVar[Link]
    logistic: ClassVar[Link]
    ovr: ClassVar[Link]
    modified_huber: ClassVar[Link]

class Op:
    scores: ClassVar[Op]
    labels: ClassVar[Op]
    distance: ClassVar[Op]
    depth: ClassVar[Op]
    probabilities: ClassVar[Op]
    log_probabilities: ClassVar[Op]
    top_k: ClassVar[Op]
    top_k_probabilities: ClassVar[Op]

class _Entry(Protocol):
    def __call__(self, X: object, out: object, k: int, /) -> Any: ...

# Scoring calls return None for input that has to be converted first.
class Engine:
    def __init__(
        self,
        kind: Kind,
        weights: NDArray[Any],
        bias: NDArray[Any] | None,
        threshold: NDArray[Any] | None,
        ties_high: bool,
        link: Link,
        labels: NDArray[Any] | None,
        /,
    ) -> None: ...
    def entry(self, op: Op, /) -> _Entry: ...
    def nearest(self, X: object, with_points: bool, /) -> tuple[Any, Any, Any, Any] | None: ...
    def weights(self) -> NDArray[Any]: ...
    def nbytes(self) -> int: ...

class Predictor:
    def predict(self, X: object, out: NDArray[Any] | None = None) -> Any:
        """The label of each row, as real arithmetic gives it."""

    def decision_function(self, X: object, out: NDArray[Any] | None = None) -> Any:
        """The scores: (N, C), or (N,) if binary. A threshold does not move them."""

    def depth(self, X: object, out: NDArray[Any] | None = None) -> Any:
        """How far each row must move to change its label; infinite if nothing can change it."""

    def predict_proba(self, X: object, out: NDArray[Any] | None = None) -> Any:
        """Probabilities by the model's link, one column for each of `classes`."""

    def predict_log_proba(self, X: object, out: NDArray[Any] | None = None) -> Any:
        """The logarithms of the probabilities, which stay accurate where those underflow."""

    def _attach(self, engine: Engine, /) -> None: ...

def scores(X: object, weights: object, bias: object, out: object, /) -> Any: ...
def predict(X: object, weights: object, bias: object, out: object, /) -> Any: ...
def distance(X: object, weights: object, bias: object, out: object, /) -> Any: ...
def argmax(scores: object, out: object, /) -> Any: ...
def sign(values: object, out: object, /) -> Any: ...
def array_of_numbers(values: object, /) -> NDArray[Any] | None:
    """Plain lists or tuples of floats and integers as float64, if that holds them exactly."""

def register_input_types(sparse_row: type, columns: type, /) -> None: ...
def available_isas() -> list[str]: ...
def active_isa() -> str: ...
def use_isa(name: str, /) -> bool:
    """Choose the target of plain calls and of models built from now on."""

def thread_limit() -> int: ...
def set_thread_limit(threads: int, within_affinity: bool, /) -> None: ...
def allow_screen(allowed: bool, /) -> None: ...
def screened_rows() -> int:
    """Rows that the int8 screen has settled since this was first called."""
