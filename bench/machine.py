"""Describes the hardware and software behind a run."""

import os
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_info

import linclass as lc
from bench.peers import PEERS


def describe(peers: Iterable[str]) -> dict[str, str]:
    """Call this once the peers are loaded, so that their BLAS libraries are seen."""
    packages = dict.fromkeys(["numpy", *(PEERS[peer].package for peer in peers)])
    versions = [f"{package} {metadata.version(package)}" for package in packages]
    blas = [
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel, "
        f"{pool['num_threads']} thread(s)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]
    blas += [
        f"{name}={os.environ[name]}"
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        if name in os.environ
    ]
    return {
        "CPU": f"{cpu_name()}, {os.cpu_count()} logical cores",
        "linclass": f"{lc.active_isa()}, {lc.get_num_threads()} thread(s)",
        "Libraries": ", ".join([f"Python {platform.python_version()}", *versions]),
        "BLAS": "; ".join(blas) or "not known to threadpoolctl",
    }


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", text, re.MULTILINE))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
