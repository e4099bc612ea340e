"""from_liblinear against LIBLINEAR itself, and on files as users save or damage them."""

import locale

import numpy as np
import pytest

import linclass as lc
from trained import assert_same_labels, assert_same_model, damaged_copies, wine

CLEAN = (
    "solver_type L2R_LR\nnr_class 3\nlabel 7 -3 40\nnr_feature 2\nbias 1\nw\n"
    "0.5 -1.25 2 \n1e-3 4 -0.75 \n0.125 0.25 -0.375 \n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "modèle_模型"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return lc.from_liblinear(path, **options)

    return read


@pytest.fixture
def train(tmp_path):
    """Train with the real library. Return our model, and its own predictions as a function."""
    library = pytest.importorskip("liblinear.liblinearutil")

    def train(X, y, options, **import_options):
        path = str(tmp_path / "trained.model")
        library.save_model(path, library.train(y, X, f"{options} -q"))
        theirs = library.load_model(path)

        def predict(rows, flags=""):
            labels, _, values = library.predict([], rows.tolist(), theirs, f"{flags} -q")
            return np.array(labels), np.array(values)

        return lc.from_liblinear(path, **import_options), predict

    return train


def binary_file(label, weights, bias=-1):
    n_features = len(weights) - (bias >= 0)
    header = f"solver_type L2R_LR\nnr_class 2\nlabel {label}\nnr_feature {n_features}\nbias {bias}"
    return f"{header}\nw\n" + "".join(f"{weight} \n" for weight in weights)


@pytest.mark.parametrize("bias", [-1, 0, 2.5])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("solver", range(8))
def test_every_classification_solver(train, solver, n_classes, bias):
    X, y = wine(n_classes)
    model, predict = train(X, y, f"-s {solver} -B {bias}")
    labels, values = predict(X)
    assert_same_labels(model, X, labels)
    expected = values[:, 0] if n_classes == 2 else values
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-12)
    empty = np.zeros((1, 13))
    assert model.predict(empty) == predict(empty)[0]
    assert (model.link is not None) == (solver in (0, 6, 7))
    if model.link:
        in_file_order = model.predict_proba(X)[:, :: -1 if n_classes == 2 else 1]
        np.testing.assert_allclose(in_file_order, predict(X, "-b 1")[1], atol=1e-12)


def test_minus_one_and_one(train):
    X, y = wine(2, "booleans")
    model, predict = train(X, np.where(y == y[0], -1, 1), "-s 0")
    assert model.classes.tolist() == [-1, 1]
    assert_same_labels(model, X, predict(X)[0])


@pytest.mark.parametrize("solver", [0, 2, 4])
def test_one_class_predicts_a_constant(train, solver):
    X, _ = wine()
    model, predict = train(X, np.full(len(X), 5), f"-s {solver}")
    assert set(model.predict(X)) == set(predict(X)[0]) == {5}


def test_input_wider_than_the_file(train):
    X, y = wine()
    model, predict = train(X[:, :10], y, "-s 2 -B 1", n_features=13)
    assert_same_labels(model, X, predict(X)[0])
    with pytest.raises(ValueError, match="has 10 features, more than the 9"):
        train(X[:, :10], y, "-s 2", n_features=9)
    with pytest.raises(ValueError, match="past the limit"):
        train(X[:, :10], y, "-s 2", n_features=2**40)


@pytest.mark.parametrize(
    ("solver", "message"),
    [(11, "regression"), (12, "regression"), (13, "regression"), (21, "one-class")],
)
def test_other_solvers_are_refused(train, solver, message):
    with pytest.raises(ValueError, match=message):
        train(*wine(2), f"-s {solver}")


def test_a_positive_score_means_the_first_label(read):
    model = read(binary_file("0 1", [2]))
    assert model.predict([1.0]) == 0
    assert model.predict([0.0]) == 1
    probabilities = dict(zip(model.classes.tolist(), model.predict_proba([1.0]), strict=True))
    assert probabilities[0] == pytest.approx(0.880797, abs=1e-6)


def test_the_bias_multiplies_the_last_row(read):
    model = read(binary_file("4 2", [1, -2, 0.3], bias=10), feature_names=["a", "b", "unused"])
    assert model.decision_function([1.0, 1.0, 99.0]) == 2
    assert (model.predict([1.0, 1.0, 99.0]), model.feature_names[2]) == (4, "unused")


def test_a_locale_with_a_decimal_comma(read, tmp_path):
    read(binary_file("1 -1", [0.5])).save(tmp_path / "plain.npz")
    previous = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the de_DE.UTF-8 locale is not installed")
    try:
        model = read(binary_file("1 -1", [0.5]))
        model.save(tmp_path / "german.npz")
    finally:
        locale.setlocale(locale.LC_NUMERIC, previous)
    assert model.decision_function([2.0]) == 1
    assert (tmp_path / "german.npz").read_bytes() == (tmp_path / "plain.npz").read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n" + CLEAN.replace("\n", "\n \n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" \n", "\n"),
        CLEAN.replace(" \n", "\n").rstrip(),
        CLEAN.rstrip("\n"),
        CLEAN.upper(),
        CLEAN.lower(),
    ],
    ids=range(10),
)
def test_files_as_users_save_them(read, text):
    assert_same_model(read(text), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "ends before"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("svm_type c_svc\n", "LIBSVM"),
        ("1 1:0.5 2:0.25\n", "line 1 .* not a LIBLINEAR header"),
        (CLEAN.replace("L2R_LR", "L3R_LR"), "'L3R_LR' is unknown"),
        (CLEAN.replace("bias 1\n", ""), "no bias"),
        (CLEAN.replace("bias 1\n", "bias 1\nbias 2\n"), "line 6 repeats bias"),
        (CLEAN.replace("7 -3 40", "7 -3"), "line 3 has 2 numbers, expected 3"),
        (CLEAN.replace("7 -3 40", "7 -3 7"), "7"),
        (CLEAN.replace("0.5", "0,5"), "line 7 has '0,5'"),
        (CLEAN.replace("0.5", "nan"), "line 7 has 'nan'"),
        (CLEAN.replace("0.5", "1e999"), "line 7 has '1e999'"),
        (CLEAN.replace("nr_feature 2", "nr_feature 2000000000"), "3 lines of weights"),
        (CLEAN + "1 2 3 \n", "4 lines of weights"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_errors_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"modèle_模型: .*{message}"):
        read(content)


def test_every_truncation_is_refused(read):
    for length in range(len(CLEAN.rstrip())):
        with pytest.raises(ValueError, match="cannot import"):
            read(CLEAN[:length])


def test_damaged_files(read):
    accepted = 0
    for copy in damaged_copies(CLEAN.encode(), 2000, seed=0):
        try:
            model = read(copy)
        except ValueError as error:
            assert "cannot import" in str(error)
        else:
            assert model.predict(np.ones(model.n_features)) in model.classes
            accepted += 1
    assert 0 < accepted < 1000
