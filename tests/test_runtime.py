"""The choice of instruction set and of the number of threads, and what importing does."""

import os

import numpy as np
import pytest

import linclass as lc
from fresh_process import IMPORTS, attempt, linux_only, run
from linclass._cpu_quota import cpu_quota

# Vector width and FMA decide the last bits of a long dot product.
FINGERPRINT = """
X = np.random.default_rng(0).standard_normal((16, 999), np.float32)
print(lc.active_isa(), lc.scores(X, X[0]).tobytes().hex())
print(lc.active_isa(), lc.BinaryClassifier(X[0]).decision_function(X).tobytes().hex())
"""


def test_forcing_an_instruction_set_takes_effect():
    bits = {}
    for isa in lc.available_isas():
        name, by_function, _, by_model = run(IMPORTS, FINGERPRINT, LINCLASS_ISA=isa).split()
        assert name == isa
        bits[isa] = by_function, by_model
    distinct = [bits[isa] for isa in ("avx512", "avx2", "neon", "baseline") if isa in bits]
    for results in zip(*distinct, strict=True):
        assert len(set(results)) == len(distinct)


def test_the_best_instruction_set_is_the_default():
    assert lc.available_isas()[-1] == "baseline"
    assert run(IMPORTS, "print(lc.active_isa())", LINCLASS_ISA="") == lc.available_isas()[0]
    assert run(IMPORTS, "print(lc.active_isa())", LINCLASS_ISA=" Baseline ") == "baseline"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("LINCLASS_ISA", "avx2" if "neon" in lc.available_isas() else "neon"),
        ("LINCLASS_NUM_THREADS", "0"),
        ("LINCLASS_NUM_THREADS", "two"),
    ],
)
def test_a_bad_setting_stops_the_import(variable, value):
    last_line = attempt("import linclass", **{variable: value}).stderr.splitlines()[-1]
    assert last_line.startswith(f"ValueError: {variable}")
    assert repr(value) in last_line


@linux_only
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, None),
        ({"OMP_NUM_THREADS": "1,4"}, 1),
        ({"OMP_NUM_THREADS": "999"}, None),
        ({"OMP_NUM_THREADS": "many"}, None),
        ({"OMP_NUM_THREADS": "1", "LINCLASS_NUM_THREADS": "7"}, 7),
    ],
)
def test_the_number_of_threads_from_the_environment(variables, expected):
    default = min(len(os.sched_getaffinity(0)), cpu_quota() or 256, 256)
    assert int(run(IMPORTS, "print(lc.get_num_threads())", **variables)) == (expected or default)


@linux_only
def test_the_default_follows_affinity_and_an_explicit_number_does_not():
    code = """
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(lc.get_num_threads())
    lc.set_num_threads(3)
    print(lc.get_num_threads())
    """
    assert run(IMPORTS, code).split() == ["1", "3"]


def test_the_default_keeps_within_the_quota(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(lc.runtime, "cpu_quota", lambda: 2)
    assert lc.runtime._default_threads() == 2


def test_set_num_threads(threads):
    for n, error in [(0, ValueError), (-1, ValueError), (2**70, ValueError), (1.5, TypeError)]:
        with pytest.raises(error):
            lc.set_num_threads(n)
    assert lc.get_num_threads() == threads
    lc.set_num_threads(np.int8(5))
    assert lc.get_num_threads() == 5


def test_show_config(isa, threads, capsys):
    lc.show_config()
    shown = dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())
    assert (shown["version"], shown["active_isa"]) == (lc.__version__, isa)
    assert shown["threads"] == str(threads)


def version_1(group, quota):
    return {f"{group}/cpu.cfs_quota_us": quota, f"{group}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "100000 0"}, None),
        ("0::/", {}, None),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "max 100000", "a/b/cpu.max": "400000 50000"}, 8),
        ("0::/a", {"other/cpu.max": "100000 100000"}, None),
        ("0::/seen/by/the/host", {"cpu.max": "200000 100000"}, 2),
        ("0::/my jobs/a:b", {"my jobs/a:b/cpu.max": "200000 100000"}, 2),
        ("5:memory:/x\n4:cpu,cpuacct:/job\n0::/", version_1("cpu/job", "400000"), 4),
        ("4:cpu,cpuacct:/docker/abc", version_1("cpu", "200000"), 2),
        ("4:cpu,cpuacct:/", version_1("cpu", "-1"), None),
        ("3:cpuset:/job", version_1("cpu/job", "200000"), None),
        ("nonsense", {"cpu.max": "200000 100000"}, None),
    ],
)
def test_cpu_quota(tmp_path, membership, files, expected):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert cpu_quota(str(tmp_path / "membership"), str(tmp_path)) == expected


def test_no_control_groups(tmp_path):
    assert cpu_quota(str(tmp_path / "missing"), str(tmp_path)) is None


@linux_only
def test_importing_changes_no_process_state():
    code = """
    import locale, os, sys, warnings
    import numpy as np

    def state(tiny=5e-324, small=1e-30):
        with open("/proc/self/status") as status:
            kept = ("Threads", "SigBlk", "SigIgn", "SigCgt", "Cpus_allowed", "Umask")
            lines = [line for line in status if line.startswith(kept)]
        arithmetic = np.array([tiny * 3, 1 + small, 1 - small]).tobytes()
        settings = np.geterr(), list(warnings.filters), locale.setlocale(locale.LC_ALL)
        return lines, arithmetic, settings, dict(os.environ), os.listdir("/proc/self/fd")

    before, modules = state(), set(sys.modules)
    import linclass
    assert state() == before
    packages = {name.split(".")[0] for name in set(sys.modules) - modules}
    assert packages - sys.stdlib_module_names - {"numpy"} == {"linclass"}, packages
    """
    run(code)
