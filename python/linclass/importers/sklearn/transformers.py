"""The scikit-learn transformers that are affine, each as its own `transform` computes it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linclass.importers.affine import Affine, concatenate
from linclass.importers.sklearn.step import Step


def fold(step: Step, upstream: Affine | None) -> Affine | None:
    """Return the step's output. `None`, in or out, is the raw input, whose width may be unknown."""
    step = step.unwrapped()
    if step.known_class == "Pipeline":
        for child in step.children():
            upstream = fold(child, upstream)
        return upstream
    if step.known_class == "FunctionTransformer" and step.estimator.func is None:
        return step.inputs(upstream) if hasattr(step.estimator, "n_features_in_") else upstream
    if step.known_class not in _FOLDS:
        raise step.refusal(
            "it is not a transformer that is known to be linear; "
            "linclass.accelerate can keep such a step in front of the model"
        )
    if step.known_class != "FeatureUnion":  # whose parts are checked one by one
        step.check_fitted()
    if getattr(step.estimator, "clip", False):
        raise step.refusal("clip=True is not linear")
    return _FOLDS[step.known_class](step, upstream)


def columns_read_by_name(step: Step) -> set[str] | None:
    """The columns that a ColumnTransformer uses, if it picks them from a data frame by name.

    It is then meant for data frames, and never looks at their other columns.
    """
    if step.known_class != "ColumnTransformer":
        return None
    transformer = step.estimator
    keys = (key for _, _, columns in transformer.transformers_ for key in np.ravel(columns))
    if not any(isinstance(key, str) for key in keys):
        return None
    used = [name for name, part, _ in transformer.transformers_ if part != "drop"]
    positions = transformer._transformer_to_input_indices
    return {transformer.feature_names_in_[at] for name in used for at in positions[name]}


def _standard_scaler(step: Step, upstream: Affine | None) -> Affine:
    scaler, values = step.estimator, step.inputs(upstream)
    if scaler.with_mean:  # mean_ is set either way
        values = values.minus(scaler.mean_)
    return values.over(scaler.scale_) if scaler.with_std else values


def _robust_scaler(step: Step, upstream: Affine | None) -> Affine:
    scaler, values = step.estimator, step.inputs(upstream)
    if scaler.with_centering:
        values = values.minus(scaler.center_)
    return values.over(scaler.scale_) if scaler.with_scaling else values


def _min_max_scaler(step: Step, upstream: Affine | None) -> Affine:
    return step.inputs(upstream).times(step.estimator.scale_).plus(step.estimator.min_)


def _max_abs_scaler(step: Step, upstream: Affine | None) -> Affine:
    return step.inputs(upstream).over(step.estimator.scale_)


def _projection(step: Step, upstream: Affine | None) -> Affine:
    return step.project(upstream, step.estimator.components_)


def _pca(step: Step, upstream: Affine | None) -> Affine:
    pca = step.estimator
    values = _projection(step, step.inputs(upstream).minus(pca.mean_))
    if not pca.whiten:
        return values
    deviations = np.sqrt(pca.explained_variance_)
    return values.over(np.maximum(deviations, np.finfo(deviations.dtype).eps))


def _discriminant_projection(step: Step, upstream: Affine | None) -> Affine:
    lda, values = step.estimator, step.inputs(upstream)
    if lda.solver == "lsqr":
        raise step.refusal("the lsqr solver has no transform")
    if lda.solver == "svd":
        values = values.minus(lda.xbar_)
    return step.project(values, lda.scalings_.T[: lda._max_components])


def _selector(step: Step, upstream: Affine | None) -> Affine:
    support = step.estimator.get_support()
    return step.inputs(upstream, len(support)).select(support)


def _column_transformer(step: Step, upstream: Affine | None) -> Affine:
    # The public list of columns has names, masks, slices or callables. These are their positions.
    positions = step.estimator._transformer_to_input_indices
    values = step.inputs(upstream)
    branches = [
        (name, transformer, values.select(positions[name]))
        for name, transformer, _ in step.estimator.transformers_
        if len(positions[name])
    ]
    return _side_by_side(step, branches)


def _feature_union(step: Step, upstream: Affine | None) -> Affine:
    if hasattr(step.estimator, "n_features_in_"):
        upstream = step.inputs(upstream)
    branches = [(name, part, upstream) for name, part in step.estimator.transformer_list]
    return _side_by_side(step, branches)


def _side_by_side(step: Step, branches: list[tuple[str, Any, Any]]) -> Affine:
    weights = step.estimator.transformer_weights or {}
    outputs = [
        (name, values if part == "passthrough" else fold(step.child(part, name), values))
        for name, part, values in branches
        if part != "drop"
    ]
    if not outputs:
        raise step.refusal("it drops every column")
    # A branch that passes the raw input on learns its width from the others.
    known = next((values for _, values in outputs if values is not None), None)
    raw = Affine.identity(known.n_features, known.feature_names) if known else step.inputs(None)
    return concatenate([(values or raw).times(weights.get(name, 1)) for name, values in outputs])


_FOLDS: dict[str | None, Callable[[Step, Affine | None], Affine]] = {
    "StandardScaler": _standard_scaler,
    "RobustScaler": _robust_scaler,
    "MinMaxScaler": _min_max_scaler,
    "MaxAbsScaler": _max_abs_scaler,
    "PCA": _pca,
    "IncrementalPCA": _pca,
    "TruncatedSVD": _projection,
    "GaussianRandomProjection": _projection,
    "SparseRandomProjection": _projection,
    "LinearDiscriminantAnalysis": _discriminant_projection,
    "GenericUnivariateSelect": _selector,
    "RFE": _selector,
    "RFECV": _selector,
    "SelectFdr": _selector,
    "SelectFpr": _selector,
    "SelectFromModel": _selector,
    "SelectFwe": _selector,
    "SelectKBest": _selector,
    "SelectPercentile": _selector,
    "SequentialFeatureSelector": _selector,
    "VarianceThreshold": _selector,
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _feature_union,
}
