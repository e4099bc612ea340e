"""The speed that linclass aims for, by call and shape."""

import linclass as lc
from bench.outcome import Speedup, Target
from bench.spec import Spec

FEW_CLASSES = 16
SCREENED_FEATURES = 1024
SWEEP_MEAN = 3.0
NEVER_BEHIND = Speedup(1)


def has_int8_dot() -> bool:
    return any(mark in lc.active_isa() for mark in ("vnni", "dot"))


def targets_for(spec: Spec, real_model: bool) -> list[Target]:
    if lc.get_num_threads() > 1:
        return [NEVER_BEHIND]
    if spec.sparse and spec.call == "predict" and (real_model or spec.rows == 1):
        return [Speedup(5 if spec.rows == 1 else 3, ("scipy",))]
    if spec.sparse:
        return [NEVER_BEHIND]

    targets: list[Target] = [_over_fastest_peer(spec, real_model)]
    few = spec.classes <= FEW_CLASSES
    if spec.call == "predict" and spec.rows == 1 and spec.features <= 64 and spec.classes <= 10:
        targets += [Speedup(8, ("numpy",)), Speedup(2, ("numba",))]
    if not spec.has_weights:
        targets.append(Speedup(2, ("numpy",), or_near_floor=True))
    if spec.call == "depth":
        targets.append(Speedup(1 / 1.5, ("decision_function",)))
    narrow_batch = spec.call == "predict" and spec.dtype in ("uint8", "float16") and spec.rows > 1
    if few and (narrow_batch or spec.call in ("depth", "predict_proba", "top_k")):
        targets.append(Speedup(3, ("numpy", "scipy")))
    return targets


def _over_fastest_peer(spec: Spec, real_model: bool) -> Speedup:
    screened = has_int8_dot() and spec.classes > FEW_CLASSES and spec.features <= SCREENED_FEATURES
    if spec.call == "predict":
        if screened and spec.shape == "1x768x1000":
            return Speedup(4)
        if screened and real_model:
            return Speedup(3)
        if screened or spec.classes <= FEW_CLASSES:
            return Speedup(2, or_near_floor=True)
    if spec.call in ("top_k", "depth") and screened and spec.classes >= 1000:
        return Speedup(2)
    return NEVER_BEHIND
