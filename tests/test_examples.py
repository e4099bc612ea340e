"""The example that the README starts with. No test here looks at a time."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_digits(tmp_path):
    pytest.importorskip("sklearn")
    command = [sys.executable, EXAMPLES / "digits.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")

    assert float(re.search(r"Accuracy .*: ([\d.]+)%", result.stdout)[1]) > 94
    rows = re.findall(r"^ +(\d) +(\d) +([\d.]+) +([\d.]+)$", result.stdout, re.MULTILINE)
    distances = [float(distance) for *_, distance in rows]
    assert len(rows) == 6
    assert distances == sorted(distances, reverse=True)
    assert all(digit == label for digit, label, *_ in rows[:3])
    assert len(re.findall(r"images? +[\d.]+ us +[\d.]+ us +[\d.]+x", result.stdout)) == 2
