"""Models from Python in the C library, and the programs of docs/library.md.

LINCLASS_PREFIX may name an installation of the shared library. Otherwise one is built.
"""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import linclass as lc

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TYPES = {np.dtype(np.float32): 1, np.dtype(np.float64): 2}


class Matrix(ctypes.Structure):
    _fields_ = (
        ("layout", ctypes.c_int),
        ("type", ctypes.c_int),
        ("values", ctypes.c_void_p),
        ("shape", ctypes.c_int64 * 2),
        ("strides", ctypes.c_int64 * 2),
        ("sparse", ctypes.c_int64 * 4),
    )


class Output(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("values", ctypes.c_void_p), ("capacity", ctypes.c_size_t))


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if given := os.environ.get("LINCLASS_PREFIX"):
        return Path(given)
    build = tmp_path_factory.mktemp("build")
    run("cmake", "-S", ROOT, "-B", build, "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", build / "installed")
    return build / "installed"


def models(dtype):
    rng = np.random.default_rng(0)
    for classes, features in (3, 4), (10, 64), (120, 300):
        weights = rng.normal(size=(classes, features)).astype(dtype)
        weights[-1] = weights[0]
        bias = rng.normal(size=classes)
        bias[-1] = bias[0]
        yield lc.MulticlassClassifier(weights, bias, link="softmax")
        yield lc.MulticlassClassifier(weights, bias, link="ovr", ties="last")
        yield lc.MultilabelClassifier(weights, bias, link="logistic", probability_threshold=0.3)
        yield lc.BinaryClassifier(
            weights[0], classes=[0, 1], link="modified_huber", ties="negative"
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_library_answers_as_python_does(dtype, prefix, tmp_path):
    library = ctypes.CDLL(str(prefix / "lib" / "liblinclass.so"))
    path = tmp_path / "modèle_模型.lcm"
    for model in models(dtype):
        model.export_flat(path)
        handle, scorer = ctypes.c_void_p(), ctypes.c_void_p()
        with_depth = (ctypes.c_int * 3)(1, 0, 1)
        assert library.linclass_model_load(bytes(path), ctypes.byref(handle), None) == 0
        assert library.linclass_scorer_create(handle, with_depth, ctypes.byref(scorer), None) == 0
        library.linclass_model_free(handle)

        X = np.random.default_rng(1).normal(size=(200, model.n_features)).astype(dtype)
        X[0] = 0
        x = ctypes.byref(Matrix(0, TYPES[X.dtype], X.ctypes.data, X.shape, (X.shape[1], 1)))
        expected = model.predict(X)
        labels = np.empty_like(expected)
        predict = library["linclass_predict" + ("_multilabel" if labels.ndim == 2 else "")]
        room = ctypes.c_void_p(labels.ctypes.data), ctypes.c_size_t(labels.size)
        assert predict(scorer, x, *room, None) == 0
        np.testing.assert_array_equal(labels, expected)

        for name, expected in [
            ("scores", model.decision_function(X)),
            ("probabilities", model.predict_proba(X)),
            ("depth", model.depth(X)),
        ]:
            values = np.full_like(expected, np.nan)
            output = Output(TYPES[values.dtype], values.ctypes.data, values.size)
            assert library[f"linclass_{name}"](scorer, x, output, None) == 0
            np.testing.assert_allclose(values, expected, atol=1000 * np.finfo(dtype).eps)
        library.linclass_scorer_free(scorer)


@pytest.mark.parametrize(
    ("language", "compiler"), [("c", "cc -std=c99"), ("cpp", "c++ -std=c++11")]
)
def test_the_programs_in_the_docs(language, compiler, prefix, tmp_path):
    page = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    run(sys.executable, "-c", blocks["python"], cwd=tmp_path)
    source = tmp_path / f"main.{language}"
    source.write_text(blocks[language], encoding="utf-8")
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-llinclass"]
    run(*compiler.split(), "-Wall", "-Wextra", "-Werror", source, *flags, cwd=tmp_path)
    printed = run(tmp_path / "a.out", cwd=tmp_path)
    assert printed.splitlines() == re.findall(r"// => (.*)", blocks[language])
