"""Reading a scikit-learn classifier through the pipelines and meta-estimators around it."""

# mypy: disable-error-code="import-untyped"

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linclass.importers.affine import Affine, check_expansion, concatenate
from linclass.importers.rule import Rule
from linclass.importers.sklearn.calibration import calibrated, only_member
from linclass.importers.sklearn.linear import LINEAR_CLASSIFIERS
from linclass.importers.sklearn.step import NotLinearError, Step
from linclass.importers.sklearn.transformers import columns_read_by_name, fold
from linclass.models import LinearModel

_REFUSALS: dict[str | None, str] = {
    "NearestCentroid": "its labels and its probabilities follow different rules",
    "OneVsOneClassifier": "it votes one against one, which no set of weights reproduces",
    "ClassifierChain": "each link takes the labels of those before it, which is not linear",
    None: "its class is not one of scikit-learn's own, so it may compute anything",
}
# A score at which every link gives a probability of exactly 0 or 1.
_CERTAIN = 1000.0


class Reader:
    """Reads one classifier. With `keep_front`, steps that do not fold are set aside, not refused.

    Afterwards, the model takes the output of the transformers in `front`, and `unmatched` names
    the methods whose results it does not give in scikit-learn's form.
    """

    def __init__(self, *, keep_front: bool = False) -> None:
        self.front: list[Any] = []
        self.unmatched: set[str] = set()
        # For a multilabel model: from booleans to what the estimator's `predict` returns.
        self.to_indicator: Callable[[Any], Any] | None = None
        self._keep_front = keep_front
        self._folded: list[Any] = []
        self._columns_read: set[str] | None = None

    def build(self, step: Step) -> LinearModel:
        with np.errstate(all="ignore"):  # the model itself reports weights that are not finite
            rule = self.read(step, None)
            if self._columns_read is not None:  # the others may hold text, or be missing
                rule = replace(rule, scores=rule.scores.of_named_features(self._columns_read))
            if rule.link is None:
                self.unmatched |= {"predict_proba", "predict_log_proba"}
            if rule.kind == "multiclass" and rule.scores.width == 1:
                self.unmatched.add("decision_function")
            with step.naming_errors():
                return rule.build()

    def read(self, step: Step, upstream: Affine | None) -> Rule:
        step = step.unwrapped()
        name = step.known_class
        if name == "Pipeline":
            *transformers, classifier = _pipeline_steps(step)
            for transformer in transformers:
                upstream = self._transform(transformer, upstream)
            return self.read(classifier, upstream)

        check_supported(step)
        step.check_fitted()
        if name in _META_CLASSIFIERS:
            return _META_CLASSIFIERS[name](self, step, upstream)
        if name == "BernoulliNB" and step.estimator.binarize is not None:
            upstream = self._binarise(step)
        rule = LINEAR_CLASSIFIERS[name](step, upstream)
        if rule.kind == "multilabel":
            self.to_indicator = _indicator(step.estimator._label_binarizer)
        return rule

    def _transform(self, step: Step, upstream: Affine | None) -> Affine | None:
        step = step.unwrapped()
        if step.known_class == "Pipeline":
            for child in step.children():
                upstream = self._transform(child, upstream)
            return upstream
        try:
            values = fold(step, upstream)
        except NotLinearError:
            if not self._keep_front:
                raise
            self._run_in_front(step.estimator)
            return None
        if upstream is None:
            self._columns_read = columns_read_by_name(step)
        self._folded.append(step.estimator)
        return values

    def _run_in_front(self, transformer: Any) -> None:
        """What was folded so far comes before this transformer, so it must run as well."""
        self.front += [*self._folded, transformer]
        self._folded, self._columns_read = [], None

    def _binarise(self, step: Step) -> Affine:
        from sklearn.preprocessing import Binarizer

        if not self._keep_front:
            raise step.refusal(
                "it binarises its input, which is not linear; use linclass.accelerate, "
                "or set binarize=None if the input is always 0 or 1"
            )
        bayes = step.estimator
        binarizer = Binarizer(threshold=bayes.binarize).set_output(transform="default")
        # As if fitted with it, so that columns are checked by name before the names are lost.
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(bayes, name):
                setattr(binarizer, name, getattr(bayes, name))
        self._run_in_front(binarizer)
        return Affine.identity(bayes.n_features_in_)

    def _feature_elimination(self, step: Step, upstream: Affine | None) -> Rule:
        selected = self._transform(step, upstream)
        return self.read(step.child(step.estimator.estimator_, "estimator"), selected)

    def _threshold(self, step: Step, upstream: Affine | None) -> Rule:
        wrapper = step.estimator
        inner = step.child(getattr(wrapper, "estimator_", wrapper.estimator), "estimator")
        rule = _as_binary(inner, self.read(inner, upstream))
        rule = replace(rule, score_threshold=None, probability_threshold=None)
        on_probability = wrapper.response_method == "predict_proba" or (
            wrapper.response_method == "auto" and hasattr(inner.estimator, "predict_proba")
        )
        if step.known_class == "TunedThresholdClassifierCV":
            threshold, pos_label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
        else:
            threshold, pos_label = wrapper.threshold, wrapper.pos_label
        threshold = (0.5 if on_probability else 0.0) if threshold == "auto" else float(threshold)
        if pos_label not in (None, *wrapper.classes_):
            raise step.refusal(f"pos_label={pos_label!r} is not one of its classes")

        # The rule is `response >= threshold`, for the response of pos_label.
        is_flipped = pos_label is not None and bool(pos_label == wrapper.classes_[0])
        rule = replace(rule, later_class_wins_ties=not is_flipped)
        cut = _score_at(step, rule.link, threshold) if on_probability else threshold
        if math.isfinite(rule.reach) and abs(cut) >= rule.reach:
            raise step.refusal("its estimator clips probabilities before they reach the threshold")
        if on_probability and rule.link == "logistic" and not is_flipped:
            return replace(rule, probability_threshold=threshold)
        return replace(rule, score_threshold=-cut if is_flipped else cut)

    def _calibration(self, step: Step, upstream: Affine | None) -> Rule:
        member = only_member(step)
        rule = self.read(step.child(member.estimator, "estimator"), upstream)
        if rule.kind == "multiclass" and rule.scores.width == 2:
            rule = _as_binary(step, rule)
        return calibrated(step, member, rule)

    def _one_vs_rest(self, step: Step, upstream: Affine | None) -> Rule:
        wrapper = step.estimator
        if len(wrapper.classes_) == 1:
            inputs = step.inputs(upstream)
            return Rule("multiclass", inputs.project(np.zeros((1, inputs.width))), wrapper.classes_)
        members = _members(step)
        trained = [member for member in members if member.known_class != "_ConstantPredictor"]
        if not trained or (len(trained) < len(members) and not wrapper.multilabel_):
            raise step.refusal("it was fitted on a target that never varies")
        rules = _read_members(step, trained, upstream)
        joined = replace(_side_by_side(list(rules.values())), classes=wrapper.classes_)
        # It asks its members for decision_function, or else a probability, and never for a label.
        has_scores = [hasattr(member.estimator, "decision_function") for member in trained]
        if not all(has_scores) and (any(has_scores) or joined.link != "logistic"):
            raise step.refusal("it ranks its members by values that are not linear scores")
        if len(members) == 1:
            return replace(joined, kind="binary")
        if not wrapper.multilabel_:
            if math.isfinite(joined.reach):
                raise step.refusal("it ranks clipped probabilities, which is not linear")
            # Where every modified Huber probability is 0 this wrapper gives zeros, as no link does.
            link = "ovr" if joined.link == "logistic" else None
            return replace(joined, kind="multiclass", link=link)

        self.to_indicator = _indicator(wrapper.label_binarizer_)
        if len(trained) == len(members):
            return joined
        self.unmatched.add("decision_function")
        zero = joined.scores.select([0]).times(0)
        parts = [
            rules[member.path].scores
            if member.path in rules
            else zero.plus(_CERTAIN if member.estimator.y_[0] else -_CERTAIN)
            for member in members
        ]
        # scikit-learn takes the cut for all labels from the first member: 0.5 if that is constant.
        cut = 0.5 if members[0].path not in rules and all(has_scores) else None
        return replace(joined, scores=concatenate(parts), score_threshold=cut)

    def _multi_output(self, step: Step, upstream: Affine | None) -> Rule:
        members = _members(step)
        rules = list(_read_members(step, members, upstream).values())
        if any(list(member.estimator.classes_) != [0, 1] for member in members):
            raise step.refusal("only outputs with the classes 0 and 1 make a multilabel model")
        if len({rule.later_class_wins_ties for rule in rules}) > 1:
            raise step.refusal("its members have different tie rules")
        cuts = [getattr(rule.build(), "threshold", 0.0) for rule in rules]
        label_type = np.result_type(*(member.estimator.classes_ for member in members))
        self.to_indicator = partial(np.asarray, dtype=label_type)
        self.unmatched |= {"predict_proba", "predict_log_proba"}  # a list with an array per output
        return replace(
            _side_by_side(rules),
            later_class_wins_ties=rules[0].later_class_wins_ties,
            score_threshold=cuts if any(cuts) else None,
        )


_META_CLASSIFIERS: dict[str | None, Callable[[Reader, Step, Affine | None], Rule]] = {
    "RFE": Reader._feature_elimination,
    "RFECV": Reader._feature_elimination,
    "FixedThresholdClassifier": Reader._threshold,
    "TunedThresholdClassifierCV": Reader._threshold,
    "CalibratedClassifierCV": Reader._calibration,
    "OneVsRestClassifier": Reader._one_vs_rest,
    "MultiOutputClassifier": Reader._multi_output,
}


def check_supported(step: Step) -> None:
    """Refuse a classifier by its class alone, which is possible before it is fitted."""
    name = step.known_class
    if name == "Pipeline":
        check_supported(_pipeline_steps(step)[-1])
    elif not (name in LINEAR_CLASSIFIERS or name in _META_CLASSIFIERS or step.is_wrapper):
        raise step.refusal(_REFUSALS.get(name, "it is not a linear classifier"))


def _pipeline_steps(step: Step) -> list[Step]:
    if not step.children():
        raise step.refusal("it has no classifier")
    return step.children()


def _members(step: Step) -> list[Step]:
    members = step.estimator.estimators_
    return [step.child(member, f"estimators_[{index}]") for index, member in enumerate(members)]


def _read_members(
    step: Step, members: list[Step], upstream: Affine | None
) -> dict[tuple[str, ...], Rule]:
    """The binary rule of each member, by its path."""
    rules = {}
    for member in members:
        # Members share their input, so none of them can have steps of its own in front.
        rule = rules[member.path] = _as_binary(member, Reader().read(member, upstream))
        with step.naming_errors():
            check_expansion(len(members), rule.scores.n_features)
    return rules


def _as_binary(step: Step, rule: Rule) -> Rule:
    if rule.kind == "binary":
        return rule
    if rule.kind == "multilabel" or rule.scores.width != 2:
        raise step.refusal("a classifier of two classes is needed here")
    # Naive Bayes keeps two rows, whose softmax is the logistic function of their difference.
    return replace(rule, kind="binary", scores=rule.scores.difference(), link="logistic")


def _side_by_side(rules: list[Rule]) -> Rule:
    links = {rule.link for rule in rules}
    return Rule(
        "multilabel",
        concatenate([rule.scores for rule in rules]),
        link=links.pop() if len(links) == 1 else None,
        is_float32=all(rule.is_float32 for rule in rules),
        reach=min(rule.reach for rule in rules),
    )


def _score_at(step: Step, link: str | None, probability: float) -> float:
    """The lowest score whose probability reaches the given one."""
    if link is None:
        raise step.refusal("its threshold is on a probability that is no link of a linear score")
    if link == "modified_huber" and 0 < probability <= 1:
        return 2 * probability - 1
    if not 0 < probability < 1:
        raise step.refusal(f"the probability threshold {probability} matches no finite score")
    return math.log(probability / (1 - probability))


def _indicator(binarizer: Any) -> Callable[[Any], Any]:
    """A multilabel prediction is 0 or 1 in integers, and sparse if the training target was."""
    if binarizer.sparse_input_:
        return partial(binarizer.inverse_transform, threshold=0)
    return partial(np.asarray, dtype=int)
