"""The benchmark runs, and it catches wrong answers. No test here looks at a time."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("threadpoolctl")
# The benchmark is not installed with the package.
sys.path.append(str(Path(__file__).parents[1]))

from bench import ours, peers, spec
from bench.outcome import Outcome, Speedup
from bench.problem import Problem, synthetic
from bench.race import Race, Referee
from bench.reference import Reference, WrongAnswerError, exact_dot
from bench.spec import CALLS, DTYPES, LAYOUTS, Spec
from bench.suites.against_ourselves import tied_and_ordinary
from bench.timing import Variant


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False
    )


def bench(tmp_path, line, *more):
    """Runs the command, and returns its results once it has found every answer right."""
    if not shutil.which("cc"):
        pytest.skip("the floor needs a C compiler")
    path = tmp_path / "results.json"
    done = python("-m", "bench", "--budget", 0, "--json", path, *line.split(), *more)
    assert done.returncode == 0, done.stdout + done.stderr
    results = json.loads(path.read_text())["results"]
    assert [result["notes"] for result in results] == [[]] * len(results)
    assert done.stdout.count("\n| ") >= len(results) + 2
    return results


def test_every_call_agrees_with_the_installed_peers(tmp_path):
    # Numba would take many seconds to compile a loop for every call.
    names = [name for name in peers.PEERS if peers.is_installed(name) and name != "numba"]
    results = bench(tmp_path, f"--shape 40x9x7 --shape 3x5x1 --call all --peers {','.join(names)}")
    assert {result["call"] for result in results} == set(CALLS)
    assert {name for result in results for name in result["seconds"]} == {
        "linclass",
        "decision_function",
        "floor",
        *names,
    }


def test_numba_loops_agree(tmp_path):
    pytest.importorskip("numba")
    (result,) = bench(tmp_path, "--shape 41x9x17 --peers numba")
    assert result["fastest_peer"] == "numba"


def test_mixed_sweep_and_its_chart(tmp_path):
    results = bench(tmp_path, "--seed 3 --count 25 --mix --max-work 1e4 --peers numpy")
    assert len(results) == 25
    assert {result["layout"] for result in results} == set(LAYOUTS)
    image = pytest.importorskip("matplotlib.image")
    done = python("-m", "bench.chart", tmp_path / "results.json", tmp_path / "chart.png")
    assert done.returncode == 0, done.stderr
    assert image.imread(tmp_path / "chart.png").std() > 0


def test_dense_and_sparse_case_files(tmp_path):
    sparse = pytest.importorskip("scipy.sparse")
    problem = synthetic(Spec(12, 6, 4))
    model, csr = {"weights": problem.weights, "bias": problem.bias}, sparse.csr_array(problem.X)
    dense_path, csr_path = tmp_path / "dense.npz", tmp_path / "csr.npz"
    np.savez(dense_path, X=problem.X, **model)
    np.savez(csr_path, data=csr.data, indices=csr.indices, indptr=csr.indptr, **model)
    results = bench(tmp_path, "--peers numpy,scipy", "--case", dense_path, "--case", csr_path)
    assert [(r["name"], r["rows"], r["fastest_peer"]) for r in results] == [
        ("dense", 12, "numpy"),
        ("csr", 12, "scipy"),
    ]


def test_suites_with_their_own_data(tmp_path):
    pytest.importorskip("sklearn")
    results = bench(tmp_path, "--suite ties,startup,sparse,pipeline")
    assert {result["section"] for result in results} == {"ties", "startup", "sparse", "pipeline"}
    assert all(result["holds"] is not None for result in results)


def test_sweep_is_seeded_and_keeps_to_its_limits():
    def draw(seed):
        return list(islice(spec.random_specs(seed, list(CALLS), list(DTYPES), LAYOUTS, 1e9), 2000))

    specs = draw(1)
    assert specs == draw(1) != draw(2)
    assert max(s.rows * max(s.features, 1) * s.classes for s in specs) <= 1e9
    assert max(s.rows * max(s.features, s.classes) for s in specs) * 4 <= 1e9
    assert min(s.rows for s in specs) == min(s.classes for s in specs) == 1
    assert max(s.rows for s in specs) > 900_000
    assert max(s.classes for s in specs) > 9000


def spoiled(answer, row):
    """The answer with one entry changed: to another label, or by a thousandth."""
    if isinstance(answer, tuple):
        return spoiled(answer[0], row), answer[1]
    answer = answer.copy()
    entries = answer.reshape(len(answer), -1)[row]
    if answer.dtype.kind == "f":
        entries[entries.argmax()] += 1e-3
    else:
        entries[0] = -1 if entries[0] == 1 and answer.min() < 0 else not entries[0]
    return answer


@pytest.mark.parametrize("classes", [1, 7])
@pytest.mark.parametrize("call", CALLS)
def test_a_wrong_answer_is_caught(call, classes):
    problem = synthetic(Spec(50, 9, classes, call).adapted())
    answer, reference = ours.variant(problem).call(), Reference(problem)
    reference.check(answer, exact=True)
    with pytest.raises(WrongAnswerError, match="row 31 "):
        reference.check(spoiled(answer, 31), exact=False)


@pytest.mark.parametrize("call", ["predict", "top_k", "multilabel", "argmax", "sign"])
def test_our_labels_are_checked_on_every_row(call):
    problem = synthetic(Spec(100_000, 6, 6, call).adapted())
    answer = spoiled(ours.variant(problem).call(), 99_998)
    with pytest.raises(WrongAnswerError, match="row 99998 is not the exact label"):
        Reference(problem).check(answer, exact=True)


@pytest.mark.parametrize(("classes", "exact", "rounded"), [(1, -1, 1), (2, 1, 0)])
def test_a_label_that_float64_gets_wrong_is_caught(classes, exact, rounded):
    weights = np.array([[1.0, 1.0, 1.0], [0.0, 0.0, 0.0]])[:classes]
    X = np.array([[1e30, -1.0, -1e30]])
    reference = Reference(Problem(Spec(1, 3, classes), X, weights, np.zeros(classes)))
    reference.check([exact], exact=True)
    reference.check([rounded], exact=False)
    with pytest.raises(WrongAnswerError, match="not the exact label"):
        reference.check([rounded], exact=True)


def test_tied_rows_are_true_ties_and_the_first_class_must_win():
    tied, _ = tied_and_ordinary(Spec(20, 8, 6), counts=False)
    labels = ours.variant(tied).call()
    for x, label in zip(tied.X, labels, strict=True):
        assert exact_dot(x, tied.weights[label]) == exact_dot(x, tied.weights[label + 1])
    Reference(tied).check(labels, exact=True)
    with pytest.raises(WrongAnswerError, match="row 0 is not the exact label"):
        Reference(tied).check(labels + 1, exact=True)


def test_exact_dot_matches_fractions():
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 200)) * 10.0 ** rng.integers(-320, 300, (2, 200))
    assert exact_dot(a, b) == sum(Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True))


def test_a_wrong_peer_is_left_out_and_a_wrong_answer_of_ours_fails_the_race():
    problem = synthetic(Spec(50, 9, 7))
    right = ours.variant(problem)
    wrong = Variant("hasty", lambda: spoiled(right.call(), 3))
    race = Race(problem, right, [Speedup(1)], {"careful": [right], "careless": [wrong]})

    outcome = Referee(budget=0).run(race)
    assert (outcome.failure, outcome.peers) == (None, ["careful"])
    assert outcome.notes == ["left out careless (hasty): row 3 is wrong beyond rounding"]

    outcome = Referee(budget=0).run(replace(race, ours=wrong))
    assert outcome.failure == "wrong answer from linclass: row 3 is wrong beyond rounding"
    assert (outcome.holds, outcome.speedup()) == (False, None)


@pytest.mark.parametrize(
    ("target", "floor", "holds"),
    [
        (Speedup(1.5), 1, True),
        (Speedup(2), 9, False),
        (Speedup(2, or_near_floor=True), 9, True),
        (Speedup(2, or_near_floor=True), 7, False),
        (Speedup(8, ("numpy",)), 1, True),
        (Speedup(1, ("torch",)), 1, None),
    ],
)
def test_verdicts(target, floor, holds):
    times = {"linclass": 10, "numba": 15, "numpy": 80, "floor": floor}
    assert Outcome(Spec(1, 2, 3), "", [target], times, ["numba", "numpy"]).holds is holds
