"""Classify handwritten digits with a model that scikit-learn trained.

The images are the UCI "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak),
which come with scikit-learn.
"""

import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import linclass as lc


def microseconds(call: Callable[[], object], calls: int) -> float:
    return min(timeit.repeat(call, number=calls, repeat=7)) / calls * 1e6


def race(model: lc.MulticlassClassifier, title: str, X: NDArray[np.float32], calls: int) -> None:
    columns, bias = np.ascontiguousarray(model.weights.T), model.bias
    ours = microseconds(lambda: model.predict(X), calls)
    numpy = microseconds(lambda: (X @ columns + bias).argmax(axis=-1), calls)
    print(f"{title:>13} {ours:9.2f} us {numpy:9.2f} us {numpy / ours:7.1f}x")


def main() -> None:
    pixels, digits = load_digits(return_X_y=True)
    X_train, X, y_train, y = train_test_split(pixels.astype(np.float32), digits, random_state=0)
    trained = LogisticRegression(alpha=100, max_iter=1000).fit(X_train, y_train)

    model = lc.MulticlassClassifier(
        trained.coef_, trained.intercept_, classes=trained.classes_, link="softmax"
    )
    labels = model.predict(X)
    print(model)
    print(f"Accuracy on {len(X)} unseen images: {np.mean(labels == y):.1%}")

    # The distance is in pixel values, which run from 0 to 16.
    distances = model.depth(X)
    probabilities = model.predict_proba(X).max(axis=1)
    by_distance = np.argsort(distances)
    print("\nThe three images farthest from a boundary, and the three nearest:")
    print("digit  label  probability  distance")
    for i in [*by_distance[:-4:-1], *by_distance[2::-1]]:
        print(f"{y[i]:5} {labels[i]:6} {probabilities[i]:12.3f} {distances[i]:9.2f}")

    print(f"\nTime to label, on one thread with {lc.active_isa()}:")
    print(f"{'':13} {'linclass':>12} {'NumPy':>12} {'speed-up':>8}")
    lc.set_num_threads(1)
    with threadpool_limits(1):
        race(model, "1 image", X[0], calls=5000)
        race(model, f"{len(X)} images", X, calls=200)


if __name__ == "__main__":
    main()
