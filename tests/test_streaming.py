"""Input larger than memory, and the example service."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import fresh_process
import linclass as lc
from scoring_calls import assert_scores_like

# Mapping the files lifts the address space to its peak, so any allocation after that raises it.
EXTRA_MEMORY = """
    def kibibytes(field):
        return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])

    model = lc.MulticlassClassifier(np.eye(10, 64), np.arange(10.0))
    X = np.lib.format.open_memmap("{folder}/X.npy", "w+", "{dtype}", ({rows}, 64), {fortran})
    labels = np.lib.format.open_memmap("{folder}/labels.npy", "w+", np.int64, ({rows},))
    X[-1, 3] = 99
    before = kibibytes("VmSize")
    model.predict(X, out=labels)
    print(kibibytes("VmPeak") - before)
    assert labels[-1] == 3 and (labels[:-1] == 9).all()
"""


def test_memory_maps(tmp_path):
    dense = np.random.default_rng(0).integers(0, 4, (50, 6)).astype(np.float32)
    np.save(tmp_path / "X.npy", dense)
    assert_scores_like(np.load(tmp_path / "X.npy", mmap_mode="r"), dense)


@fresh_process.linux_only
@pytest.mark.parametrize(("dtype", "fortran"), [("float32", False), ("uint8", True)])
def test_extra_memory_does_not_grow_with_the_file(tmp_path, dtype, fortran):
    def extra(rows):
        code = EXTRA_MEMORY.format(folder=tmp_path, dtype=dtype, rows=rows, fortran=fortran)
        # pymalloc takes a mebibyte at a time, at any moment. Free-threaded builds offer no malloc.
        allocator = "default" if sysconfig.get_config_var("Py_GIL_DISABLED") else "malloc"
        variables = {"LINCLASS_NUM_THREADS": "1", "PYTHONMALLOC": allocator}
        return int(fresh_process.run(fresh_process.IMPORTS, code, **variables))

    small, large = extra(50_000), extra(500_000)
    assert large <= small + 256
    assert large < 4096


def test_an_arrow_stream_is_held_one_batch_at_a_time():
    pa = pytest.importorskip("pyarrow")
    held, before = [], pa.total_allocated_bytes()

    def batches():
        for number in range(30):
            held.append(pa.total_allocated_bytes() - before)
            yield pa.record_batch({"a": pa.repeat(float(number), 10_000)})

    reader = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.float64()}), batches())
    assert (lc.scores(reader, [2.0]) == np.repeat(np.arange(0, 60, 2), 10_000)).all()
    assert 0 < max(held) < 4 * 80_000


def test_the_example_service():
    for library in ("fastapi", "uvicorn", "httpx", "sklearn"):
        pytest.importorskip(library)
    example = Path(__file__).parents[1] / "examples/service.py"
    command = [sys.executable, example, "--requests", "30"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    assert "agree on 30 of 30" in result.stdout
    assert len(re.findall(r"^(linclass|sklearn)( +[\d.]+){4}$", result.stdout, re.MULTILINE)) == 2
