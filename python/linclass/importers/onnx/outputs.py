"""From what the outputs of an ONNX graph stand for to one classifier."""

from dataclasses import replace

from linclass.importers.onnx.values import (
    Decisions,
    Form,
    Tensor,
    Values,
    Winner,
    is_opposite_pair,
)
from linclass.importers.rule import Rule

_MULTICLASS_LINKS = {Form.SOFTMAX: "softmax", Form.LOG_SOFTMAX: "softmax", Form.OVR: "ovr"}
_BINARY_LINKS = {Form.SIGMOID: "logistic", Form.HUBER: "modified_huber"}
_PROBABILITIES = (*_MULTICLASS_LINKS, *_BINARY_LINKS)


def to_rule(outputs: dict[str, Tensor], multilabel: bool) -> Rule:
    """`multilabel` says that bare scores are independent. Other outputs speak for themselves."""
    labels = [each for each in outputs.values() if isinstance(each, Winner | Decisions)]
    if len(labels) > 1:
        raise ValueError("the graph gives more than one set of labels")
    values = []
    for name, output in outputs.items():
        if isinstance(output, Values) and output.form in (*_PROBABILITIES, Form.LINEAR):
            values.append(output)
        elif output is not next(iter(labels), None) and not (labels and _is_opaque(output)):
            raise ValueError(f"the output {name!r} is not labels, scores or probabilities")
    if not labels and not values:
        raise ValueError("the graph has no output")

    probabilities = [each for each in values if each.form is not Form.LINEAR]
    label = labels[0] if labels else None
    scores = (label or (probabilities or values)[0]).scores
    # Beside labels, bare scores are not needed: skl2onnx gives just one of a binary model's two.
    checked = probabilities if label else values
    if not all(each.scores.equals(scores) for each in checked):
        raise ValueError("its outputs come from different scores, so they are not one classifier")
    form = probabilities[0].form if probabilities else Form.LINEAR

    if isinstance(label, Decisions):
        rule = _from_decisions(label, form, multilabel)
    elif label is not None:
        rule = _from_winner(label, form)
    elif form in _BINARY_LINKS:
        is_multilabel = multilabel or scores.width > 1
        rule = Rule.for_outputs(scores, multilabel=is_multilabel, link=_BINARY_LINKS[form])
    else:
        is_multilabel = multilabel and form is Form.LINEAR
        rule = Rule.for_outputs(scores, multilabel=is_multilabel, link=_MULTICLASS_LINKS.get(form))
    if multilabel and rule.kind != "multilabel":
        raise ValueError("the graph picks one class for each row, so it is not multilabel")
    return rule


def _is_opaque(output: Tensor) -> bool:
    return isinstance(output, Values) and output.form is Form.OPAQUE


def _from_winner(winner: Winner, form: Form) -> Rule:
    scores = winner.scores
    rule = Rule("multiclass", scores, winner.classes, later_class_wins_ties=winner.last_wins_ties)
    if not is_opposite_pair(scores):
        return replace(rule, link=_MULTICLASS_LINKS.get(form))
    rule = replace(rule, kind="binary", scores=scores.select([1]))
    if _MULTICLASS_LINKS.get(form) == "softmax":
        # The softmax of [-s, s] is the logistic function of 2s.
        return replace(rule, scores=rule.scores.times(2), link="logistic")
    return replace(rule, link=_BINARY_LINKS.get(form))


def _from_decisions(decisions: Decisions, form: Form, multilabel: bool) -> Rule:
    scores = decisions.scores
    rule = Rule.for_outputs(
        scores,
        multilabel=multilabel or scores.width > 1,
        link="logistic" if decisions.on_sigmoid else _BINARY_LINKS.get(form),
        later_class_wins_ties=decisions.inclusive,
    )
    thresholds = decisions.thresholds[0] if rule.kind == "binary" else decisions.thresholds
    if decisions.on_sigmoid:
        return replace(rule, probability_threshold=thresholds)
    return replace(rule, score_threshold=thresholds) if thresholds.any() else rule
