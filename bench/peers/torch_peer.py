"""PyTorch in inference mode, on a tensor that shares X, through its BLAS or packed for oneDNN."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from bench.peers.finishing import finishes
from bench.problem import Problem
from bench.timing import Variant


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    if problem.spec.sparse:
        return
    torch.set_num_threads(threads)
    X = torch.from_numpy(problem.X)
    finishers = _finishes(problem)
    if not problem.spec.has_weights:
        yield Variant("torch", lambda: finishers["torch"](X), torch.inference_mode)
        return

    def joined(name: str, product: Callable[[], Tensor], finish: str) -> Variant:
        last = finishers[finish]
        call = product if finish == "as is" else lambda: last(product())
        return Variant(f"{name}, {finish}", call, torch.inference_mode)

    for name, product in _products(problem, X).items():
        yield from (joined(name, product, finish) for finish in finishers)


def _products(problem: Problem, X: Tensor) -> dict[str, Callable[[], Tensor]]:
    weights, bias = map(torch.from_numpy, problem.prepared)
    dtype = weights.dtype
    rows: Callable[[], Tensor] = (lambda: X) if X.dtype == dtype else (lambda: X.to(dtype))
    if problem.spec.binary:
        vector = weights[0]
        products = {"addmv": lambda: torch.addmv(bias, rows(), vector).unsqueeze(1)}
    elif problem.spec.rows <= 256:
        products = {"linear": lambda: functional.linear(rows(), weights, bias)}
    else:
        transposed = weights.T.contiguous()
        products = {"addmm": lambda: torch.addmm(bias, rows(), transposed)}
    if dtype == torch.float32 and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        # The operators that torch.compile emits for a frozen linear layer.
        packed = torch.ops.mkldnn._reorder_linear_weight(weights, problem.spec.rows)
        linear = torch.ops.mkldnn._linear_pointwise.default
        products["oneDNN"] = lambda: linear(rows(), packed, bias, "none", [], "")
    return products


def _finishes(problem: Problem) -> dict[str, Callable[[Tensor], Any]]:
    spec, k = problem.spec, problem.spec.k
    match spec.result:
        case "scores" | "distance":
            return {"as is": lambda z: z}
        case "proba" if spec.binary:
            return {"torch": lambda z: torch.cat((-z.T, z.T)).sigmoid_().T}
        case "log_proba" if spec.binary:
            return {"torch": lambda z: functional.logsigmoid(torch.cat((-z.T, z.T))).T}
        case "proba":
            return {"torch": lambda z: z.softmax(1)}
        case "log_proba":
            return {"torch": lambda z: z.log_softmax(1)}
    own: dict[str, Callable[[Tensor], Any]] = {
        "label": lambda z: z.argmax(1),
        "sign": lambda z: (z >= 0).long().mul_(2).sub_(1),
        "top_k": lambda z: z.topk(k)[::-1],
    }
    # Its own comparisons and searches are slower than NumPy's, except on several threads.
    in_numpy = next(iter(finishes(problem).values()))
    choices: dict[str, Callable[[Tensor], Any]] = {"NumPy": lambda z: in_numpy(z.numpy())}
    if spec.result in own:
        choices["torch"] = own[spec.result]
    return choices
