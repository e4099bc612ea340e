"""Exported models on emulated Cortex-M cores. With -rP, this prints the sizes in the manual."""

import numpy as np
import pytest

from firmware.cases import KINDS, build, digits, hard_rows, library_decisions, onto_boundaries
from firmware.cortex_m import CORES, Firmware, linked_bytes
from firmware.host import run, tool

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("core", "flags", "flush_to_zero"),
    [
        ("M0", [], False),
        ("M4", ["-O2", "-ffp-contract=off"], False),
        ("M4", ["-O2", "-ffp-contract=fast"], False),
        ("M4", ["-O3", "-ffast-math"], True),
    ],
    ids=["M0", "M4", "M4-fma", "M4-fast-math-flush"],
)
def test_hard_rows(tmp_path, kind, dtype, core, flags, flush_to_zero):
    rng = np.random.default_rng(1)
    weights, bias = rng.normal(size=(4, 9)).astype(dtype), [0.1, 0, -np.inf, 0]
    model = build(kind, weights, bias, thresholds=[0.3, 0, 0, 1])
    X = hard_rows(model, dtype, rng)
    bad = np.ones((2, 9), dtype)
    bad[:, 4] = [np.nan, -np.inf]
    statuses, decisions, _ = Firmware(model, core, tmp_path, flags, flush_to_zero).run([*X, *bad])
    assert statuses.tolist() == [0] * len(X) + [1, 1]
    np.testing.assert_array_equal(decisions[:-2], library_decisions(model, X))


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize(("dtype", "most_flash"), [("float32", 7_000), ("float64", 13_000)])
def test_digits(tmp_path, core, dtype, most_flash):
    _, model, X = digits(dtype)
    X = np.concatenate([X, onto_boundaries(model, X[:200])])
    firmware = Firmware(model, core, tmp_path)
    statuses, decisions, stack = firmware.run(X)
    flash = firmware.flash_bytes()
    print(f"{core} {dtype}: flash {flash}, stack {stack}")
    assert not statuses.any()
    np.testing.assert_array_equal(decisions, library_decisions(model, X))
    assert flash < most_flash
    assert 0 < stack < 768


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("quantize", ["int8", "int16"])
def test_digits_in_integers(tmp_path, core, quantize):
    _, model, X = digits("float32")
    firmware = Firmware(model, core, tmp_path, quantize=quantize, calibration=X, dtype="uint8")
    statuses, decisions, stack = firmware.run(X)
    changed = (decisions != library_decisions(model, X)).sum()
    print(f"{core} {quantize}: flash {firmware.flash_bytes()}, stack {stack}, changed {changed}")
    assert not statuses.any()
    assert changed == firmware.report.n_changed <= 3
    symbols = run(tool("arm-none-eabi-nm"), firmware.image)
    assert b"__aeabi_f" not in symbols
    assert b"__aeabi_d" not in symbols


@pytest.mark.parametrize("core", CORES)
def test_digits_labeller_beside_m2cgen(tmp_path, core):
    m2cgen = pytest.importorskip("m2cgen")
    fitted, model, _ = digits("float32")
    (tmp_path / "peer.c").write_text(m2cgen.export_to_c(fitted))
    peer = linked_bytes(core, tmp_path, "score", "peer.c")
    print(f"{core} m2cgen: flash {peer}")
    assert Firmware(model, core, tmp_path).flash_bytes() <= peer / 4
