"""Draw the regions of a model of Fisher's irises, and how deep each flower lies in its class.

    python examples/plot_regions.py [regions.png]

Needs Matplotlib, and scikit-learn, which has the data and trains the model.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import linclass as lc
from linclass.plots import plot_depth, plot_regions


def main(path: str = "regions.png") -> None:
    iris = load_iris()
    X, y = iris.data[:, :2], iris.target_names[iris.target]
    trained = LogisticRegression().fit(X, y)
    model = lc.MulticlassClassifier(
        trained.coef_,
        trained.intercept_,
        classes=trained.classes_,
        feature_names=iris.feature_names[:2],
    )

    figure, (left, right) = plt.subplots(
        1, 2, figsize=(9, 3.6), width_ratios=(3, 2), layout="constrained"
    )
    plot_regions(model, X, y, paths=[[4.6, 3.6], [5.5, 2.3], [7.4, 2.8]], ax=left)
    left.set_title("Regions, and the nearest boundary of three flowers", fontsize="medium")
    plot_depth(model, X, bins=14, ax=right)
    right.set(xlabel="depth (cm)", ylabel="flowers")
    right.set_title("Depth in the predicted class", fontsize="medium")
    figure.savefig(path, dpi=96)


if __name__ == "__main__":
    main(*sys.argv[1:])
