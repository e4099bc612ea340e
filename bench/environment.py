"""Settings that the libraries read as they load."""

import os

AVX2_ISAS = ("avx2", "avxvnni")

THREAD_COUNTS = (
    "LINCLASS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
AVX2_LIMITS = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def configure(threads: int, isa: str | None) -> None:
    """Call this before NumPy or any peer is imported."""
    os.environ.update(dict.fromkeys(THREAD_COUNTS, str(threads)))
    # Spin for 2^22 cycles: across the calls of one timing loop, but not into the next one's.
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "22"
    if isa:
        os.environ["LINCLASS_ISA"] = isa
    if limited_to_avx2():
        os.environ.update(AVX2_LIMITS)


def limited_to_avx2() -> bool:
    return os.environ.get("LINCLASS_ISA") in AVX2_ISAS
