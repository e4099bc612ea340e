"""Compiling exported headers for this machine."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import linclass as lc
from linclass.export.c_source import type_name

SOURCES = Path(__file__).parent
WARNINGS = [
    *("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wsign-conversion", "-Wshadow"),
    *("-Wdouble-promotion", "-Wfloat-equal", "-Wcast-qual", "-Wundef", "-Werror"),
]
LANGUAGES = {"c99": ["-x", "c", "-std=c99"], "c++11": ["-x", "c++", "-std=c++11"]}
TRAP_UNDEFINED = ["-O1", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
UNTOUCHED = -7


def tool(name):
    """The program, also under Debian's versioned names, or a skip."""
    for suffix in ["", *(f"-{version}" for version in range(25, 13, -1))]:
        if path := shutil.which(name + suffix):
            return path
    pytest.skip(f"{name} is not installed")


def run(*command, stdin=b"", cwd=None):
    result = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, timeout=120)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


def compile_c(directory, *arguments, compiler="gcc", language="c99"):
    """Compile in that directory, with every warning an error."""
    run(tool(compiler), *LANGUAGES[language], *WARNINGS, "-I.", *arguments, cwd=directory)


def flash_bytes(file, size_tool="size"):
    """Code and constant data. Writable data of any kind fails the test."""
    text, data, bss = run(tool(size_tool), file).splitlines()[1].split()[:3]
    assert (int(data), int(bss)) == (0, 0)
    return int(text)


class Exported:
    """A model exported to C, with the functions of its header as methods on batches."""

    def __init__(self, model, directory, flags=("-O1",), compiler="gcc", **options):
        self.report = model.export_c(directory / "model.h", **options)
        self.dtype = np.dtype(options.get("dtype", model.weights.dtype))
        self._model = model
        self._driver = directory / "driver"
        if "quantize" in options:
            flags = [*flags, f"-DFEATURE={type_name(self.dtype)}"]
        elif model.link:
            flags = [*flags, "-DHAS_LINK"]
        source = SOURCES / "host_driver.c"
        compile_c(directory, *flags, source, "-o", self._driver, "-lm", compiler=compiler)

    def call(self, function, X, mode="default"):
        """The statuses, and n_classes slots of output for each row."""
        output = run(self._driver, function, mode, stdin=np.asarray(X, self.dtype).tobytes())
        records = np.frombuffer(output).reshape(len(X), 1 + self._model.n_classes)
        return records[:, 0], records[:, 1:]

    def _values(self, function, X, single, mode="default"):
        statuses, output = self.call(function, X, mode)
        assert not statuses.any()
        if single:
            assert (output[:, 1:] == UNTOUCHED).all()
        return output[:, 0] if single else output

    def predict(self, X, mode="default"):
        """Class indices, or the 0 / 1 decisions of a multilabel model."""
        single = not isinstance(self._model, lc.MultilabelClassifier)
        return self._values("predict", X, single, mode).astype(int)

    def scores(self, X):
        return self._values("scores", X, isinstance(self._model, lc.BinaryClassifier))

    def distance(self, X):
        return self._values("distance", X, not isinstance(self._model, lc.MultilabelClassifier))

    def predict_proba(self, X):
        return self._values("predict_proba", X, False)
