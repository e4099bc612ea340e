"""The model file and pickles: whole round trips, old files, and damaged or oversized ones."""

import datetime
import decimal
import enum
import fractions
import io
import json
import os
import pickle
import stat
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pytest

import linclass as lc
from linclass import storage
from trained import assert_same_model, damaged_copies

SAVED = Path(__file__).parent / "saved"
WEIGHTS = np.array([[0.1, -0.0, 5e-324], [1 / 3, 2e30, -7.0], [1.0, 2.0, 3.0]])
NAMES = ["größe", "a\0", '"\n\ud83d\ude00']


def objects(*labels):
    return np.fromiter(labels, dtype=object, count=len(labels))


# The files in tests/saved hold these models. Neither may ever change: add new ones beside them.
VERSION_1 = {
    "multiclass": lambda: lc.MulticlassClassifier(
        WEIGHTS.astype(np.float32),
        [0.1, -np.inf, 2.0],
        classes=np.array(["z", "é", "a"]),
        ties="last",
        link="ovr",
        feature_names=NAMES,
    ),
    "binary": lambda: lc.BinaryClassifier(
        WEIGHTS[0],
        1 / 7,
        classes=[True, False],
        ties="negative",
        link="logistic",
        probability_threshold=0.8,
    ),
    "multilabel": lambda: lc.MultilabelClassifier(
        WEIGHTS,
        [1.0, 2.0, 3.0],
        classes=objects("tag", (2**70, 0.1, None, b"\0"), np.int8(-3)),
        link="logistic",
        score_threshold=[0.1, -2.0, 0.0],
    ),
}


class Colour(enum.IntEnum):
    RED = 1
    BLUE = 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle_模型"


def rewrite(path, description=None, **arrays):
    """Save the multiclass model with some of its parts replaced, or if None, left out."""
    with np.load(SAVED / "multiclass-v1.npz") as file:
        parts = dict(file) | arrays
    fields = json.loads(parts["description"].item()) | (description or {})
    fields = {name: value for name, value in fields.items() if value is not ...}
    parts["description"] = np.array(json.dumps(fields).encode())
    with open(path, "wb") as file:
        np.savez(file, **{name: part for name, part in parts.items() if part is not None})


@pytest.mark.parametrize("kind", VERSION_1)
def test_round_trips(kind, path):
    model = VERSION_1[kind]()
    model.save(path)
    assert os.listdir(path.parent) == [path.name]
    assert_same_model(lc.load(path), model)
    assert_same_model(pickle.loads(pickle.dumps(model)), model)


@pytest.mark.parametrize("kind", VERSION_1)
def test_version_1_still_opens(kind):
    assert_same_model(lc.load(SAVED / f"{kind}-v1.npz"), VERSION_1[kind]())
    assert_same_model(pickle.loads((SAVED / f"{kind}-v1.pickle").read_bytes()), VERSION_1[kind]())


@pytest.mark.parametrize(
    "classes",
    [
        np.array([3, 250], np.uint8),
        np.array([2**64 - 1, 0], np.uint64),
        np.array([0.5, -1], np.float32),
        np.array([b"a", b"\xff"]),
        np.array(["", "b"]),
        np.array(["2020-01-01", "1999-12-31"], "datetime64[D]"),
        objects("1", 1),
        objects(True, 2.0),
        objects(None, float("inf")),
        objects("ends in NUL\0", np.str_("")),
        objects(np.float32(0.1), np.datetime64("2020-01-01")),
        objects(("a", (1, 2)), 1j),
        objects(decimal.Decimal("0.10"), fractions.Fraction(1, 3)),
        objects(datetime.date(2020, 2, 29), uuid.UUID(int=5)),
        np.array(["a", "bb"], "T"),
    ],
    ids=lambda classes: ascii(classes.tolist()),
)
def test_labels_come_back_with_their_types(classes, path):
    model = lc.BinaryClassifier([1.0], classes=classes)
    model.save(path)
    assert_same_model(lc.load(path), model)


def test_labels_that_need_pickle(path):
    model = lc.BinaryClassifier([1.0], classes=objects(Colour.RED, Colour.BLUE))
    with pytest.raises(TypeError, match=r"Colour.*without pickle"):
        model.save(path)
    assert not path.exists()
    assert pickle.loads(pickle.dumps(model)).predict([1.0]) is Colour.BLUE


def test_labels_that_would_lose_their_type_are_refused(path):
    classes = np.array([1, 2], pytest.importorskip("ml_dtypes").bfloat16)
    with pytest.raises(TypeError, match="bfloat16"):
        lc.BinaryClassifier([1.0], classes=classes).save(path)


def test_numpy_alone_reads_the_file(path):
    VERSION_1["multilabel"]().save(path)
    with np.load(path, allow_pickle=False) as file:
        parts = dict(file)
    assert parts["format_version"] == 1
    assert parts["weights"].tobytes() == WEIGHTS.tobytes()
    assert json.loads(parts["description"].item())["score_threshold"] == [0.1, -2.0, 0.0]
    with open(path, "wb") as file:
        np.savez_compressed(file, **parts)
    assert_same_model(lc.load(path), VERSION_1["multilabel"]())


def test_pickles_are_versioned_and_hold_plain_weights(monkeypatch):
    weights = np.random.default_rng(0).normal(size=(101, 67)).astype(np.float32)
    model = lc.MulticlassClassifier(weights)
    data = pickle.dumps(model)
    assert weights.tobytes() in data
    assert len(data) < weights.nbytes + 3000
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 2)
        newer = pickle.dumps(model)
    with pytest.raises(ValueError, match="upgrade linclass"):
        pickle.loads(newer)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    VERSION_1["binary"]().save(path)
    old = path.read_bytes()

    def disk_is_full(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(OSError, match="no space"):
        VERSION_1["multiclass"]().save(path)
    assert path.read_bytes() == old
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions and links")
def test_saving_treats_files_as_open_does(path, tmp_path):
    model, plain, link = VERSION_1["binary"](), tmp_path / "plain", tmp_path / "link"
    model.save(path)
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    VERSION_1["multiclass"]().save(link)
    assert link.is_symlink()
    assert lc.load(path).n_classes == 3
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(FileNotFoundError, match=r"missing/model\.npz"):
        model.save(tmp_path / "missing" / "model.npz")
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path)
    with pytest.raises(OSError, match="absent"):
        model.save(f"{tmp_path}/absent/")
    model.save(bytes(path))
    assert lc.load(path).n_classes == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2, "weights": None}, "version 2.*upgrade linclass"),
        ({"format_version": "1"}, "not a positive integer"),
        ({"format_version": None}, "not a linclass model"),
        ({"weights": np.ones((5, 3))}, r"sizes disagree.*\(5, 3\), bias \(3,\)"),
        ({"weights": np.ones(5)}, "sizes disagree"),
        ({"bias": np.float64(1)}, "sizes disagree"),
        ({"bias": None}, "no 'bias'"),
        ({"classes": np.arange(4)}, "sizes disagree"),
        ({"classes": np.array([1, 2, 1])}, "1"),
        ({"classes": objects(1, 2, 3)}, "pickle"),
        ({"weights": np.full((3, 3), np.nan)}, "finite|NaN"),
        ({"weights": np.ones((3, 3), int)}, "int64"),
        ({"description": {"kind": "forest"}}, "'forest'"),
        ({"description": {"ties": ...}}, "lacks ties"),
        ({"description": {"ties": "random"}}, "random"),
        ({"description": {"link": "probit"}}, "probit"),
        ({"description": {"temperature": 2}}, "unknown fields: temperature"),
        ({"description": {"feature_names": "abc"}}, "feature_names"),
        ({"description": {"feature_names": ["a"]}}, "name"),
        ({"description": {"classes": {"dtype": "O", "labels": [{"eval": "1"}]}}}, "no known type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inconsistent_files(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=f"modèle_模型: .*({message})"):
        lc.load(path)


def test_every_truncation_is_refused(path):
    size = path.write_bytes((SAVED / "binary-v1.npz").read_bytes())
    for length in reversed(range(size)):
        os.truncate(path, length)
        with pytest.raises(ValueError, match="truncated"):
            lc.load(path)


@pytest.mark.parametrize("kind", VERSION_1)
def test_damage_never_gives_a_different_model(kind, path):
    for copy in damaged_copies((SAVED / f"{kind}-v1.npz").read_bytes(), 600, seed=1):
        path.write_bytes(copy)
        try:
            model = lc.load(path)
        except ValueError as error:
            assert "cannot load" in str(error)
        else:
            assert_same_model(model, VERSION_1[kind]())


@pytest.mark.filterwarnings("ignore:Reading `.npy`", "ignore::DeprecationWarning")
@pytest.mark.parametrize("kind", VERSION_1)
def test_damage_behind_a_valid_checksum(kind, path):
    with zipfile.ZipFile(SAVED / f"{kind}-v1.npz") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, data in members.items():
        for copy in damaged_copies(data, 150, seed=2):
            with zipfile.ZipFile(path, "w") as archive:
                for each, content in (members | {name: copy}).items():
                    archive.writestr(each, content)
            try:
                model = lc.load(path)
            except ValueError as error:
                assert "cannot load" in str(error)
            else:
                assert len(model.predict(np.ones((2, 3)))) == 2


def test_the_size_limit_can_be_set(path):
    lc.MulticlassClassifier(np.ones((10, 1000))).save(path)
    assert lc.load(path, max_bytes=90_000).n_features == 1000
    with pytest.raises(ValueError, match="past the limit of 80,000"):
        lc.load(path, max_bytes=80_000)


CAPPED_LOAD = """
import resource, sys
from linclass import load
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**25,) * 2)
for path, limit in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        print(load(path, **({} if limit == "default" else {"max_bytes": int(limit)})).n_classes)
    except (MemoryError, ValueError) as error:
        print(type(error).__name__, error)
"""


def with_weights(path, shape, data, stated_size=None):
    """Save the multiclass model with weights whose header and directory entry may lie."""
    rewrite(path, weights=None)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("weights.npy", header.getvalue() + data)
        if stated_size is not None:
            archive.getinfo("weights.npy").file_size = header.tell() + stated_size
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="sanitizers reserve address space")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    zeros = with_weights(tmp_path / "zeros", (3, 2**21), bytes(3 * 2**24))
    huge = tmp_path / "huge"
    with open(huge, "wb") as file:
        file.truncate(2**31 + 1)
    cases = [
        (SAVED / "multiclass-v1.npz", "default", "3"),
        (huge, "default", "past the limit of 2,147,483,648"),
        (with_weights(tmp_path / "a", (3, 2**30), b"", 3 * 2**33), "default", "past the limit"),
        (with_weights(tmp_path / "b", (3, 2**25), b"", 3 * 2**28), "default", "does not fit"),
        (with_weights(tmp_path / "c", (3, 2**40), bytes(72)), "default", "states shape"),
        (zeros, 2**25, "past the limit"),
        (zeros, "default", "MemoryError"),  # so the cap is real
    ]
    arguments = [str(word) for case in cases for word in case[:2]]
    output = subprocess.check_output([sys.executable, "-c", CAPPED_LOAD, *arguments], text=True)
    for (_, _, expected), line in zip(cases, output.splitlines(), strict=True):
        assert expected in line
