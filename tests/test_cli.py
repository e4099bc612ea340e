"""The linclass command."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import linclass as lc
from linclass.cli import main
from trained import assert_same_model, wine

LIBLINEAR = "solver_type L2R_LR\nnr_class 2\nlabel 0 1\nnr_feature 2\nbias -1\nw\n2 \n-0.5 \n"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run the command in a folder that has a LIBLINEAR file; give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spam.model").write_text(LIBLINEAR)

    def command(line, *more):
        try:
            status = main([*line.split(), *more])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("line", "word"), [("--help", "convert"), ("info --help", "MODEL"), ("convert -h", "--prefix")]
)
def test_help(command, line, word):
    status, output, _ = command(line)
    assert status == 0
    assert word in output


def test_info_on_the_cpu(command):
    status, output, _ = command("info")
    assert status == 0
    assert lc.active_isa() in output


def test_info_on_a_model(command):
    lc.BinaryClassifier(
        np.float32([1, 2]),
        classes=["ham", "spam\n"],
        link="logistic",
        feature_names=["a", "b"],
        probability_threshold=0.8,
    ).save("model.npz")
    assert command("info model.npz")[1].splitlines() == [
        "kind                   binary",
        "features               2: 'a', 'b'",
        "classes                2: 'ham', 'spam\\n'",
        "parameters             3 (float32)",
        "link                   logistic",
        "ties                   positive",
        "probability threshold  0.8",
    ]
    lc.MultilabelClassifier(np.eye(1000), score_threshold=0.5).save("many.NPZ")
    output = command("info many.NPZ")[1]
    assert "1000: 0, 1, 2" in output
    assert len(output) < 400


def test_convert_liblinear(command):
    assert command("convert spam.model spam.npz --n-features 5") == (0, "", "")
    assert_same_model(lc.load("spam.npz"), lc.from_liblinear("spam.model", n_features=5))


def test_convert_onnx(command, tmp_path):
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn.linear_model import RidgeClassifier

    X, y = wine(labels="strings")
    estimator = RidgeClassifier().fit(X, y)
    graph = skl2onnx.to_onnx(estimator, X[:1].astype(np.float32))
    for name, options in [("wine.onnx", ""), ("wine.bin", "--from onnx")]:
        (tmp_path / name).write_bytes(graph.SerializeToString())
        assert command(f"convert {name} {name}.npz {options}")[0] == 0
        np.testing.assert_array_equal(lc.load(f"{name}.npz").predict(X), estimator.predict(X))


@pytest.mark.parametrize(
    ("text", "classes"),
    [("5,-1", [5, -1]), ("007,1", ["007", "1"]), ('cat, "a, b"', ["cat", "a, b"])],
)
def test_convert_safetensors(command, text, classes):
    safetensors = pytest.importorskip("safetensors.numpy")
    safetensors.save_file({"fc.weight": np.eye(2), "body.weight": np.eye(2)}, "net.safetensors")
    line = "convert net.safetensors net.npz --prefix fc --multilabel --link logistic --classes"
    assert command(line, text)[0] == 0
    options = {"classes": classes, "link": "logistic", "ties": "negative"}
    assert_same_model(lc.load("net.npz"), lc.MultilabelClassifier(np.eye(2), **options))


def test_convert_for_c(command, tmp_path):
    model, rows = lc.from_liblinear("spam.model"), np.random.default_rng(0).normal(size=(50, 2))
    model.save("spam.npz")
    np.save("rows.npy", rows)
    model.export_flat("expected.lcm")
    model.export_c("expected.h", name="spam", dtype="float32")
    model.export_c("expected-int8.h", quantize="int8", calibration=rows)
    assert command("convert spam.npz actual.lcm")[0] == 0
    assert command("convert spam.npz actual.h --name spam --dtype float32")[0] == 0
    output = command("convert spam.model actual-int8.h --quantize int8 --calibration rows.npy")[1]
    assert "of 50 calibration rows" in output
    for ending in (".lcm", ".h", "-int8.h"):
        actual, expected = (tmp_path / f"{stem}{ending}" for stem in ("actual", "expected"))
        assert actual.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("frobnicate", "invalid choice"),
        ("convert spam.model", "OUTPUT"),
        ("info missing.npz", "missing.npz"),
        ("info .", "'.'"),
        ("info --prefix fc", "does not apply"),
        ("info spam.model --from npz", "not a linclass model"),
        ("info spam.lcm", "for C programs"),
        ("convert spam.model out.txt", "must end in"),
        ("convert spam.model missing/out.npz", "missing/out.npz"),
        ("convert spam.model out.npz --prefix fc", "--prefix does not apply to liblinear"),
        ("convert spam.model out.npz --name spam", "--name does not apply"),
        ("convert spam.model out.npz --n-features 1", "has 2 features"),
        ("convert spam.model out.h --name 1st", "1st"),
        ("convert spam.model out.h --quantize int8 --calibration spam.model", "not a .npy"),
    ],
)
def test_errors_take_one_line(command, tmp_path, line, message):
    status, output, errors = command(line)
    assert (status != 0, output, errors.count("\n")) == (True, "", 1)
    assert errors.startswith("linclass: error: ")
    assert message in errors
    assert [path.name for path in tmp_path.iterdir()] == ["spam.model"]


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize("suffix", ["pkl", "pt", "npz", "onnx", "safetensors", "model", "npy"])
def test_no_pickle_is_loaded(command, tmp_path, suffix):
    (tmp_path / f"trap.{suffix}").write_bytes(pickle.dumps(Trap()))
    np.savez("inside.npz", format_version=np.array(Trap()))
    for line in (
        f"convert trap.{suffix} out.npz",
        f"convert spam.model out.h --quantize int8 --calibration trap.{suffix}",
        "info inside.npz",
    ):
        status, _, errors = command(line)
        assert (status, errors.count("\n")) == (1, 1)
    assert not (tmp_path / "sprung").exists()


def test_the_module_exits_with_the_status(tmp_path):
    line = [sys.executable, "-m", "linclass", "info", tmp_path / "missing.npz"]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
