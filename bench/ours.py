"""linclass as a contestant, called as its users call it."""

from collections.abc import Callable
from typing import Any

import linclass as lc
from bench.problem import Problem
from bench.timing import Variant


def build_model(problem: Problem, **keywords: Any) -> Any:
    spec, weights, bias = problem.spec, problem.weights, problem.bias
    if spec.call == "multilabel":
        return lc.MultilabelClassifier(weights, bias, **keywords)
    if spec.result in ("proba", "log_proba"):
        keywords["link"] = "logistic" if spec.binary else "softmax"
    if spec.binary:
        return lc.BinaryClassifier(weights[0], bias[0], **keywords)
    return lc.MulticlassClassifier(weights, bias, **keywords)


def variant(problem: Problem) -> Variant:
    spec, X, k = problem.spec, problem.X, problem.spec.k
    if spec.layout == "vector":
        X = X[0]
    elif spec.layout == "SparseRow":
        X = lc.SparseRow(X.indices, X.data)
    weights, bias = problem.weights, problem.bias
    if spec.binary:
        weights, bias = weights[0], bias[0]
    functions: dict[str, Callable[[], Any]] = {
        "plain_scores": lambda: lc.scores(X, weights, bias),
        "plain_predict": lambda: lc.predict(X, weights, bias),
        "plain_distance": lambda: lc.distance(X, weights, bias),
        "argmax": lambda: lc.argmax(X),
        "sign": lambda: lc.sign(X),
    }
    if spec.call in functions:
        return Variant(spec.call, functions[spec.call])
    model = build_model(problem)
    methods: dict[str, Callable[[], Any]] = {
        "predict": lambda: model.predict(X),
        "multilabel": lambda: model.predict(X),
        "decision_function": lambda: model.decision_function(X),
        "distance": lambda: model.distance(X),
        "depth": lambda: model.depth(X),
        "predict_proba": lambda: model.predict_proba(X),
        "predict_log_proba": lambda: model.predict_log_proba(X),
        "top_k": lambda: model.top_k(X, k),
    }
    return Variant(spec.call, methods[spec.call])
