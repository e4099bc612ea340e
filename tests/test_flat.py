"""The .lcm file as Python writes it. tests/native reads it back."""

import struct
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import linclass as lc
from linclass.export.flat import export_flat

KEPT_FILES = Path(__file__).parent / "native" / "data"
KEPT_MODELS = {
    "multiclass": lambda: lc.MulticlassClassifier(
        np.float32([[1, 0], [0, 1], [-1, -1]]),
        [0, 0, 0.5],
        classes=["east", "north", "süd\0west"],
        ties="last",
        link="softmax",
        feature_names=["x", "y"],
    ),
    "binary": lambda: lc.BinaryClassifier(
        [3.0, 4.0], -5, classes=[7, -(2**40)], ties="negative", link="logistic", score_threshold=10
    ),
    "multilabel": lambda: lc.MultilabelClassifier(
        np.float32([[1, 0], [0, 2]]), [0.1, -np.inf], link="modified_huber", score_threshold=[1, 2]
    ),
}


def written(model, directory):
    """The fields of the model's file, read as docs/library.md describes them."""
    model.export_flat(directory / "modèle.lcm")
    data = (directory / "modèle.lcm").read_bytes()
    *envelope, rows, features = struct.unpack_from("<8sIIQQQ", data)
    assert envelope == [b"\x89LCM\r\n\x1a\n", 1, zlib.crc32(data[16:]), len(data)]
    kind, link, ties_high, wide, has_threshold, has_integers, has_names, zero = data[40:48]
    position = 48

    def take(dtype, count):
        nonlocal position
        values = np.frombuffer(data, dtype, count, position)
        position += values.nbytes
        return values

    def texts(count):
        return [take("u1", int(take("<u8", 1)[0])).tobytes() for _ in range(count)]

    classes = 2 if kind == 1 else rows
    fields = {
        "options": (kind, link, ties_high),
        "bias": take("<f8", rows).tolist(),
        "threshold": take("<f8", rows * has_threshold).tolist(),
        "weights": take("<f8" if wide else "<f4", rows * features).reshape(rows, features),
        "integers": take("<i8", classes * has_integers).tolist(),
        "labels": texts(classes),
        "names": texts(features * has_names),
    }
    assert (position, zero) == (len(data), 0)
    return fields


@pytest.mark.parametrize("kind", KEPT_MODELS)
def test_version_1_has_not_changed(kind, tmp_path):
    KEPT_MODELS[kind]().export_flat(tmp_path / "m.lcm")
    assert (tmp_path / "m.lcm").read_bytes() == (KEPT_FILES / f"version1-{kind}.lcm").read_bytes()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numbers_are_kept_exactly(dtype, tmp_path):
    weights = np.random.default_rng(0).normal(size=(3, 37)).astype(dtype)
    weights[0, :2] = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max
    bias = [0.1, -np.inf, 1e300]
    fields = written(
        lc.MulticlassClassifier(np.asfortranarray(weights), bias, link="ovr"), tmp_path
    )
    assert fields["weights"].dtype == dtype
    np.testing.assert_array_equal(fields.pop("weights"), weights)
    assert fields == {
        "options": (0, 3, 0),
        "bias": bias,
        "threshold": [],
        "integers": [0, 1, 2],
        "labels": [b"0", b"1", b"2"],
        "names": [],
    }


def test_a_probability_threshold_becomes_one_on_the_score(tmp_path):
    model = lc.BinaryClassifier(
        [1], link="logistic", probability_threshold=0.8, feature_names=["é"]
    )
    fields = written(model, tmp_path)
    assert fields["threshold"] == [model.threshold] == [pytest.approx(np.log(4))]
    assert (fields["options"], fields["names"]) == ((1, 2, 1), [b"\xc3\xa9"])


@pytest.mark.parametrize(
    ("classes", "texts", "integers"),
    [
        ([False, True], [b"False", b"True"], [0, 1]),
        ([-(2**63), 2**63 - 1], [b"%d" % -(2**63), b"%d" % (2**63 - 1)], [-(2**63), 2**63 - 1]),
        (np.uint64([0, 2**63]), [b"0", b"%d" % 2**63], []),
        (np.array([3, np.int8(-4)], object), [b"3", b"-4"], [3, -4]),
        ([1, "a"], [b"1", b"a"], []),
        ([0.5, 1.0], [b"0.5", b"1.0"], []),
        ([b"\xff", b""], [b"\xff", b""], []),
        (["模型", "\ud800"], ["模型".encode(), b"\xed\xa0\x80"], []),
        ([None, Fraction(1, 3)], [b"None", b"1/3"], []),
        (np.array([1, 2], "m8[ns]"), [b"1 nanoseconds", b"2 nanoseconds"], []),
    ],
)
def test_labels(classes, texts, integers, tmp_path):
    fields = written(lc.BinaryClassifier([1], classes=classes), tmp_path)
    assert (fields["labels"], fields["integers"]) == (texts, integers)


def test_a_failure_keeps_the_earlier_file(tmp_path):
    class Unprintable:
        def __str__(self):
            raise RuntimeError("no text")

    path = tmp_path / "m.lcm"
    path.write_bytes(b"earlier")
    with pytest.raises(RuntimeError, match="no text"):
        lc.BinaryClassifier([1], classes=[0, Unprintable()]).export_flat(path)
    with pytest.raises(TypeError, match="got str"):
        export_flat("model", path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]
