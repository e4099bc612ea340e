"""Send the shallowest predictions to review, and see how accurate the rest are.

    python examples/review_shallow.py

Needs scikit-learn, which trains the model and has the data: the UCI handwritten digits of
E. Alpaydin and C. Kaynak.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

import linclass as lc


def main() -> None:
    X, y = load_digits(return_X_y=True)
    X_train, X_rest, y_train, y_rest = train_test_split(X, y, train_size=0.4, random_state=0)
    X_tune, X_test, _, y_test = train_test_split(X_rest, y_rest, train_size=0.3, random_state=0)
    # A support vector machine has no probabilities to rank its predictions by.
    model = lc.from_sklearn(LinearSVC(C=0.01, random_state=0).fit(X_train, y_train))

    predicted = model.predict(X_test)
    rival, depth, _ = model.nearest_boundary(X_test)
    wrong = predicted != y_test

    print("least depth  reviewed  errors caught  accuracy of the rest")
    # The limits come from other rows, as they would in a service, and need no true labels.
    for limit in [0, *np.quantile(model.depth(X_tune), [0.02, 0.05, 0.1, 0.2])]:
        review = depth < limit
        caught = f"{wrong[review].sum()} of {wrong.sum()}"
        accuracy = 1 - wrong[~review].mean()
        print(f"{limit:11.2f}  {review.mean():8.1%}  {caught:>13}  {accuracy:20.1%}")

    print("\nThe shallowest rows, with depth in grey levels (a pixel runs from 0 to 16):")
    for row in np.argsort(depth)[:5]:
        print(
            f"  row {row}: predicted {predicted[row]}, {depth[row]:.3f} from being a "
            f"{rival[row]}; it is a {y_test[row]}"
        )


if __name__ == "__main__":
    main()
