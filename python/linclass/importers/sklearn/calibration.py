"""What a member of `CalibratedClassifierCV` makes of its estimator's rule."""

import math
from typing import Any

import numpy as np

from linclass.importers.rule import Rule
from linclass.importers.sklearn.step import Step


def only_member(step: Step) -> Any:
    member, *others = step.estimator.calibrated_classifiers_
    if others:
        raise step.refusal(
            f"it averages {len(others) + 1} calibrated models, which is not linear; "
            "fit it with ensemble=False"
        )
    if member.method not in ("sigmoid", "temperature"):
        raise step.refusal(f"{member.method} calibration is not linear")
    return member


def calibrated(step: Step, member: Any, rule: Rule) -> Rule:
    if rule.kind == "multilabel" or len(member.classes) != len(member.estimator.classes_):
        raise step.refusal("its classes are not those of the estimator that it calibrates")
    scores, is_binary, is_sigmoid = rule.scores, rule.kind == "binary", member.method == "sigmoid"

    # It prefers the logits of an estimator's probabilities to its scores.
    from_probabilities = hasattr(member.estimator, "predict_proba")
    logits_are_scores = rule.link in ("logistic", "softmax") and (is_binary or not is_sigmoid)
    if from_probabilities and not logits_are_scores:
        raise step.refusal("it calibrates probabilities whose logits are not linear")

    if is_sigmoid:
        slopes = np.array([-each.a_ for each in member.calibrators], float)
        shifts = np.array([-each.b_ for each in member.calibrators], float)
    else:
        # The softmax of [-s, s] is the logistic function of 2s. Logits come as [-s/2, s/2].
        doubles = is_binary and not from_probabilities
        slopes = np.full(scores.width, float(member.calibrators[0].beta_) * (2 if doubles else 1))
        shifts = np.zeros(scores.width)

    link: str | None = "logistic" if is_binary else "ovr" if is_sigmoid else "softmax"
    reach = math.inf
    if from_probabilities:
        # Probabilities are clipped at epsilon first, so calibrated scores level off this far out.
        epsilon = np.finfo(np.float32 if rule.is_float32 else np.float64).eps
        largest_logit = min(rule.reach, -math.log(epsilon))
        reach = float(np.min(np.abs(slopes) * largest_logit - np.abs(shifts)))
        if not reach > 0:
            raise step.refusal("it clips its scores before they reach the decision boundary")
        if scores.width * math.exp(-reach) > (1e-4 if rule.is_float32 else 1e-6):
            link = None
    return Rule(
        rule.kind,
        scores.times(slopes).plus(shifts),
        step.estimator.classes_,
        link,
        is_float32=rule.is_float32,
        reach=reach,
    )
