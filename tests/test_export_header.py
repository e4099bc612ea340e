"""The generated header as C: names, text, warnings, linking and size."""

import locale
import platform
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import linclass as lc
from firmware.cases import build, digits, gaussian_model
from firmware.host import LANGUAGES, compile_c, flash_bytes, run, tool
from linclass.export import export_c

AWKWARD_TEXTS = [
    *('"; int x; "', "*/ /*", "a\\", "line\nbreak\r", "??/", "%s%n", "modèle_模型", "\x017"),
    *("NAME_predict $body ${x}", "", "null\0inside", "\udc80", "é" * 3000),
]
linux_only = pytest.mark.skipif(platform.system() != "Linux", reason="reads ELF sections")


def run_main(directory, source, *files, **options):
    (directory / "main.c").write_text(source)
    compile_c(directory, "main.c", *files, "-o", "main", **options)
    return run(directory / "main")


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    """A directory whose all.c uses every public function of headers that cover every template."""
    directory, rng = tmp_path_factory.mktemp("variants"), np.random.default_rng(1)
    X = rng.integers(0, 100, (5, 2))
    weights = rng.normal(size=(len(AWKWARD_TEXTS), 2)).astype(np.float32)
    bias = np.r_[0.1, -np.inf, np.zeros(len(weights) - 2)]
    texts = np.array(AWKWARD_TEXTS, object)
    exports = [
        (build("multiclass", weights, bias, link="softmax", classes=texts), {}),
        (build("multiclass", weights, None, link="ovr"), {"dtype": "float64"}),
        (build("multiclass", weights * np.float32(1e38), None, link="modified_huber"), {}),
        (lc.BinaryClassifier([1.0], link="logistic", classes=[-(2**63), 1]), {"dtype": "float32"}),
        (lc.BinaryClassifier([1e-320], classes=np.array([0, 2**64 - 1], np.uint64)), {}),
        (build("multilabel", weights, bias, link="logistic", feature_names=["a", "b"]), {}),
        (build("multiclass", weights, bias), {"quantize": "int8", "calibration": X}),
        (build("binary", weights, bias), {"quantize": "int16", "calibration": X, "dtype": "uint8"}),
    ]
    source = ""
    for i, (model, options) in enumerate(exports):
        model.export_c(directory / f"m{i}.h", f"m{i}", **options)
        header = (directory / f"m{i}.h").read_text()
        public = re.findall(rf"^m{i}_FUNCTION_ .*?\b(m{i}_\w*[a-z])\(", header, re.MULTILINE)
        assert f"m{i}_predict" in public
        source += f'#include "m{i}.h"\nvoid use{i}(void (**out)(void)) {{\n'
        source += "".join(f"  *out++ = (void (*)(void)){name};\n" for name in public) + "}\n"
    (directory / "all.c").write_text(source)
    return directory


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_builds_without_warnings_or_libraries(variants, compiler, language):
    flags = ["-Os", "-ffreestanding", "-fno-stack-protector", "-fno-pic", "-c"]
    compile_c(variants, *flags, "all.c", compiler=compiler, language=language)
    compile_c(variants, "-fsyntax-only", "m0.h", compiler=compiler, language=language)
    if platform.system() == "Linux":
        assert run(tool("nm"), "--undefined-only", variants / "all.o") == b""
        assert flash_bytes(variants / "all.o") > 0


def test_no_name_can_produce_an_identifier_of_another(variants):
    """`a_label_size` would clash with a `size` function of a model named `a_label`."""
    text = "".join(path.read_text() for path in variants.glob("m?.h"))
    suffixes = set(re.findall(r"\bm\d(_\w+)", text))
    assert [(a, b) for a in suffixes for b in suffixes if a != b and a.endswith(b)] == []
    assert not any("__" in suffix for suffix in suffixes)


@pytest.mark.parametrize("language", LANGUAGES)
def test_two_models_in_two_files(tmp_path, language):
    lc.BinaryClassifier([1.0]).export_c(tmp_path / "a.h", name="model")
    lc.BinaryClassifier([-1.0]).export_c(tmp_path / "b.h", name="MODEL")
    common = """#include "a.h"\n#include "b.h"\n#include "a.h"
        static int both(double x) {
          int a = 9, b = 9;
          return model_predict(&x, &a) || MODEL_predict(&x, &b) ? -1 : 10 * a + b;
        }\n"""
    (tmp_path / "other.c").write_text(common + "int other(void) { return both(-1); }\n")
    main = """#include <stdio.h>
        int other(void);
        int main(void) { printf("%02d %02d", both(1), other()); }\n"""
    assert run_main(tmp_path, common + main, "other.c", language=language) == b"10 01"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-include", "other.h"], b"redefinition"),
        (["-fsingle-precision-constant"], b"constants_need_full_precision"),
    ],
)
def test_builds_that_would_give_wrong_labels_fail(tmp_path, flags, message):
    lc.BinaryClassifier([0.1]).export_c(tmp_path / "model.h")
    lc.BinaryClassifier([0.2]).export_c(tmp_path / "other.h")
    if b"clang" in run(tool("gcc"), "--version"):
        pytest.skip("needs GCC itself")
    command = [tool("gcc"), *flags, "-fsyntax-only", "-x", "c", "model.h"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode != 0
    assert message in result.stderr


@pytest.mark.parametrize("function", ["label", "feature_name"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_text_stays_text(tmp_path, function, language):
    texts, count = AWKWARD_TEXTS, len(AWKWARD_TEXTS)
    model = lc.MulticlassClassifier(
        np.eye(count), classes=np.array(texts, object), feature_names=texts
    )
    model.export_c(tmp_path / "modèle_模型.h")
    header = (tmp_path / "modèle_模型.h").rename(tmp_path / "model.h").read_bytes()
    assert re.fullmatch(rb"[ -~\n]*", header)
    source = f"""#include <stdio.h>\n#include "model.h"
        int main(void) {{
          for (int i = 0; i < {count}; ++i)
            fwrite(model_{function}(i), 1, model_{function}_size(i) + 1, stdout);
          return model_{function}(-1) || model_{function}({count}) || model_{function}_size(-1);
        }}\n"""
    expected = "".join(text + "\0" for text in texts).encode("utf-8", "surrogatepass")
    assert run_main(tmp_path, source, language=language) == expected


@pytest.mark.parametrize(
    ("classes", "printed"),
    [
        ([-1, 128], b"-1=-1 128=128 "),
        ([-(2**63), 7], b"-9223372036854775808=-9223372036854775808 7=7 "),
        ([False, True], b"False=0 True=1 "),
    ],
)
def test_whole_labels_are_also_numbers(tmp_path, classes, printed):
    lc.BinaryClassifier([1.0], classes=classes).export_c(tmp_path / "model.h")
    source = """#include <stdio.h>\n#include "model.h"
        int main(void) {
          for (int i = 0; i < model_N_CLASSES; ++i)
            printf("%s=%lld ", model_label(i), (long long)model_label_value(i));
        }\n"""
    assert run_main(tmp_path, source) == printed


@pytest.mark.parametrize(
    "name", ["", "1st", "a-b", "a b", "é", "a\n", "_a", "a_", "a__b", "int", "a;", "$a", "a" * 41]
)
def test_invalid_name_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="name must be a C identifier"):
        lc.BinaryClassifier([1.0]).export_c(tmp_path / "model.h", name=name)
    assert not list(tmp_path.iterdir())


def test_wrong_types_are_refused(tmp_path):
    with pytest.raises(TypeError, match="name must be a str"):
        lc.BinaryClassifier([1.0]).export_c(tmp_path / "model.h", name=b"model")
    with pytest.raises(TypeError, match="linclass model, not list"):
        export_c([1.0], tmp_path / "model.h")


def test_strict_numpy_error_state_changes_nothing(tmp_path):
    model = lc.BinaryClassifier(np.float32([1e-45, 3e38]), 1e300)
    report = model.export_c(tmp_path / "a.h")
    with np.errstate(all="raise"):
        model.export_c(tmp_path / "b.h")
    assert (tmp_path / "a.h").read_bytes() == (tmp_path / "b.h").read_bytes()
    assert str(report).endswith("a.h: model_predict(const float *x, int *index); labels are exact")


def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path, monkeypatch):
    model = lc.BinaryClassifier([0.5], 1234.5, classes=["é", 1234.5], link="logistic")
    model.export_c(tmp_path / "a.h")
    definition = [tool("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "comma"]
    if subprocess.run(definition, capture_output=True).returncode != 0:
        pytest.skip("the sources of the locales are not installed")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "comma")
        assert locale.str(0.5) == "0,5"
        model.export_c(tmp_path / "b.h")
    finally:
        monkeypatch.undo()
        locale.setlocale(locale.LC_ALL, before)
    assert (tmp_path / "a.h").read_bytes() == (tmp_path / "b.h").read_bytes()


def test_a_process_that_flushes_subnormals_writes_no_wrong_table(tmp_path):
    torch = pytest.importorskip("torch")
    plain, subnormal = (lc.BinaryClassifier(np.float32([w, -0.0])) for w in [1, 1e-40])
    plain.export_c(tmp_path / "a.h")
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush subnormals")
    try:
        plain.export_c(tmp_path / "b.h")
        with pytest.raises(ValueError, match="flush-to-zero is on"):
            subnormal.export_c(tmp_path / "c.h")
    finally:
        torch.set_flush_denormal(False)
    assert (tmp_path / "a.h").read_bytes() == (tmp_path / "b.h").read_bytes()


def test_c_examples_of_the_manual_work(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "firmware.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    source = "".join(re.findall(r"```c\n(.*?)```", page, re.DOTALL))
    source += """#include <stdio.h>
        int main(void) {
          const float x[] = {0, 1};
          const int16_t readings[] = {-1000, 0};
          printf("%s %d", activity(x), activity_index(readings));
        }\n"""
    assert run_main(tmp_path, source) == b"walk 2"


def labeller_bytes(directory, model, body="return model_predict(x, index);"):
    model.export_c(directory / "model.h")
    source = f'#include "model.h"\nint label(const float *x, int *index) {{ {body} }}\n'
    (directory / "label.c").write_text(source)
    compile_c(directory, "-Os", "-c", "label.c")
    return flash_bytes(directory / "label.o")


@linux_only
def test_what_is_not_called_costs_nothing(tmp_path):
    plain = gaussian_model("multiclass", np.float32, np.random.default_rng(2))
    rich = lc.MulticlassClassifier(
        plain.weights, plain.bias, link="ovr", classes=[c * 999 for c in "abcd"]
    )
    assert labeller_bytes(tmp_path, rich) == labeller_bytes(tmp_path, plain)
    assert labeller_bytes(tmp_path, rich, "return *index + (*x > 0);") < 100


@linux_only
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the target is for x86-64")
def test_digits_labeller_is_a_quarter_of_m2cgen(tmp_path):
    m2cgen = pytest.importorskip("m2cgen")
    fitted, model, _ = digits(np.float32)
    (tmp_path / "peer.c").write_text(m2cgen.export_to_c(fitted))
    run(tool("gcc"), "-std=c99", "-Os", "-c", "peer.c", cwd=tmp_path)
    ours, peer = labeller_bytes(tmp_path, model), flash_bytes(tmp_path / "peer.o")
    print(f"linclass {ours} bytes, m2cgen {peer} bytes")
    assert ours <= peer / 4
