"""Runs code in a new interpreter, for what concerns a whole process."""

import os
import subprocess
import sys
import textwrap

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

IMPORTS = "import os, sys, threading, time\nimport numpy as np\nimport linclass as lc\n"


def attempt(*parts, **variables):
    """The finished process. It inherits none of the settings that linclass reads."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("LINCLASS_", "OMP_"))}
    return subprocess.run(
        [sys.executable, "-c", "\n".join(map(textwrap.dedent, parts))],
        env=inherited | {"OPENBLAS_NUM_THREADS": "1"} | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def run(*parts, **variables):
    """What the code prints. It must succeed."""
    process = attempt(*parts, **variables)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
