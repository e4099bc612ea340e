"""A short check of an installation, for where the whole suite cannot run.

An argument names the instruction set that linclass must have chosen.
"""

import sys

import numpy as np

import linclass as lc

lc.show_config()
if len(sys.argv) > 1:
    assert lc.active_isa() == sys.argv[1]

# Small integers give many ties, and NumPy multiplies them exactly.
rng = np.random.default_rng(0)
for dtype in (np.float32, np.float64):
    for n_features, n_classes in [(5, 3), (64, 10), (200, 150)]:
        X = rng.integers(-3, 4, (300, n_features))
        weights = rng.integers(-3, 4, (n_classes, n_features))
        scores = X @ weights.T
        model = lc.MulticlassClassifier(weights.astype(dtype), link="softmax")
        rows = X.astype(dtype)
        assert (model.predict(rows) == scores.argmax(axis=1)).all()
        assert model.predict(rows[0]) == scores[0].argmax()
        assert (model.decision_function(rows) == scores).all()
        assert np.allclose(model.predict_proba(rows).sum(axis=1), 1)
        assert (lc.predict(rows, model.weights[0]) == np.where(scores[:, 0] >= 0, 1, -1)).all()
print("Labels, scores and probabilities are right.")
