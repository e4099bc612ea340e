"""The docs' Python runs and prints what it says, their links lead somewhere, and none lags."""

import inspect
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import linclass as lc
from linclass import plots

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, *DOCS]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# `print(...)  # => text` promises a line of output.
PROMISED_OUTPUT = re.compile(r"# => (.*)")


def text_of(page):
    return page.read_text(encoding="utf-8")


def program_of(page):
    """The page's blocks, each on the lines it has there, so that a traceback points to them."""
    text, program = text_of(page), ""
    for block in PYTHON_BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    return program


@pytest.mark.parametrize("page", list(filter(program_of, PAGES)), ids=lambda page: page.name)
def test_python_blocks(page, tmp_path):
    program = program_of(page)
    script = tmp_path / page.name
    script.write_text(program, encoding="utf-8")
    command = [sys.executable, "-X", "utf8", script]
    result = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300
    )
    # An absent optional library. A misspelt name shows in CI, where nothing may skip.
    absent = re.search(r"^ModuleNotFoundError: No module named '(\w+)'", result.stderr, re.M)
    if absent and absent[1] != "linclass":
        pytest.skip(f"{absent[1]} is not installed")
    assert result.returncode == 0, result.stderr

    remaining_lines = iter(result.stdout.splitlines())
    for promised in PROMISED_OUTPUT.findall(program):
        assert promised in remaining_lines, result.stdout


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in text_of(README)] == []


def test_the_reference_has_every_public_name():
    names = {*lc.__all__, "accelerate"}
    for name in lc.__all__:
        if isinstance(public_class := getattr(lc, name), type):
            inherited = dir(tuple) if issubclass(public_class, tuple) else []
            names |= {m for m in dir(public_class) if m[0] != "_" and m not in inherited}
    code = " ".join(re.findall(r"`([^`\n]+)`", text_of(ROOT / "docs/reference.md")))
    assert names - set(re.findall(r"\w+", code)) == set()


def test_signatures_can_be_inspected():
    public = [getattr(lc, name) for name in lc.__all__]
    public += [getattr(plots, name) for name in plots.__all__]
    for owner in filter(inspect.isclass, public.copy()):
        public += [member for _, member in inspect.getmembers(owner)]
    for function in filter(inspect.isfunction, public):
        assert isinstance(inspect.signature(function), inspect.Signature)


def test_the_versions_agree():
    assert tomllib.loads(text_of(ROOT / "pyproject.toml"))["project"]["version"] == lc.__version__
    assert f"## {lc.__version__}" in text_of(ROOT / "CHANGELOG.md")
