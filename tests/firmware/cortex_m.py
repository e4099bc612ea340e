"""Building exported headers for Cortex-M, and running them under QEMU."""

import numpy as np

import linclass as lc
from firmware.host import SOURCES, WARNINGS, flash_bytes, run, tool
from linclass.export.c_source import type_name

# For each core: QEMU's board, and the compiler's options.
CORES = {
    "M0": ("microbit", ["-mcpu=cortex-m0"]),
    "M4": ("mps2-an386", ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]),
}


def link(core, directory, output, *arguments):
    flags = ["-std=c99", "-mthumb", "-Os", *CORES[core][1], "-I.", "--specs=nano.specs"]
    linking = ["-nostartfiles", "-Wl,--gc-sections", "-T", SOURCES / "cortex_m.ld"]
    run(tool("arm-none-eabi-gcc"), *flags, *linking, *arguments, "-o", output, cwd=directory)
    return directory / output


def linked_bytes(core, directory, entry, *arguments):
    """The flash of one function with all that it needs, the compiler's run-time support too."""
    image = link(core, directory, "alone.elf", f"-Wl,--entry={entry}", *arguments)
    return flash_bytes(image, "arm-none-eabi-size")


class Firmware:
    """A model's labeller on an emulated core."""

    def __init__(self, model, core, directory, flags=(), flush_to_zero=False, **options):
        self.report = model.export_c(directory / "model.h", **options)
        self._core, self._directory = core, directory
        self._dtype = np.dtype(options.get("dtype", model.weights.dtype))
        self._multilabel = isinstance(model, lc.MultilabelClassifier)
        self._entry = [
            *WARNINGS,
            *flags,
            f"-DFEATURE={type_name(self._dtype)}",
            f"-DN_DECISIONS={model.n_classes if self._multilabel else 1}",
            f"-DFLUSH_TO_ZERO={int(flush_to_zero)}",
            *(["-DQUANTIZED"] if "quantize" in options else []),
            SOURCES / "cortex_m_entry.c",
        ]
        self.image = link(
            core, directory, "firmware.elf", *self._entry, SOURCES / "cortex_m_main.c"
        )

    def flash_bytes(self):
        return linked_bytes(self._core, self._directory, "entry", *self._entry)

    def run(self, X):
        """The statuses, the decisions, and the most bytes of stack that a row took."""
        np.asarray(X, self._dtype).tofile(self._directory / "rows.bin")
        board = ["-machine", CORES[self._core][0], "-nodefaults", "-display", "none"]
        semihosting = ["-semihosting-config", "enable=on,target=native"]
        run(
            tool("qemu-system-arm"),
            *board,
            *semihosting,
            "-kernel",
            self.image,
            cwd=self._directory,
        )
        records = np.fromfile(self._directory / "results.bin", "<i4").reshape(len(X), -1)
        decisions = records[:, 2:] if self._multilabel else records[:, 2]
        return records[:, 0], decisions, int(records[:, 1].max())
