"""Runs every example in the README and docs/. docs/architecture.md says what each kind of block must do."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
from support import ENVIRONMENT, ROOT, run_julia, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"(?:^<!-- file: (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_SHORT_BUDGET = "--budget 4s"


class Block(NamedTuple):
    file: str
    language: str
    text: str


def blocks(page, language=None):
    found = [Block(*groups) for groups in _BLOCK.findall(page.read_text("utf-8"))]
    return [block for block in found if language is None or (block.language == language and not block.file)]


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_of_a_known_kind_and_every_link_leads_somewhere(page):
    assert {block.language for block in blocks(page) if not block.file} <= {
        "pycon",
        "console",
        "julia",
        "sh",
        "jl",
        "yaml",
    }
    for path, _, anchor in [link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))]:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pages_with("pycon")
def test_python_examples(page, tmp_path):
    """In a process of its own, since `julia_type` declares into the default universe."""
    (tmp_path / "examples.txt").write_text("\n".join(block.text for block in blocks(page, "pycon")), "utf-8")
    options = "-o", "ELLIPSIS", "-o", "NORMALIZE_WHITESPACE"
    result = run_python("-m", "doctest", *options, "examples.txt", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "")


def _script(page, folder):
    (folder / "page.jl").write_text("using Test\n" + "\n".join(block.text for block in blocks(page, "julia")), "utf-8")
    return folder / "page.jl"


@pages_with("julia")
def test_julia_examples_hold_here(page, tmp_path):
    script = _script(page, tmp_path)
    result = run_python("-m", "subtyping", "run", script)
    claims = re.findall(r"^@test.*", script.read_text("utf-8"), re.MULTILINE)
    assert all(line.startswith("warning: Julia may answer") for line in result.stderr.splitlines())
    assert list(zip(claims, result.stdout.split(), strict=True)) == [(claim, "true") for claim in claims]


@pages_with("julia")
def test_julia_examples_hold_in_julia_unless_marked_broken(page, tmp_path, julia):
    result = run_julia(julia, _script(page, tmp_path))
    assert result.returncode == 0, result.stdout + result.stderr


def _commands(page):
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
            command, _, output = step.replace("\\\n", "").partition("\n")
            yield command, output


def _needs_julia(command):
    return bool(
        re.search(r"--target julia|--julia|subtyping (?:trace|julia|export)|subtyping audit (?!\S+\.json)", command)
    )


def _run_commands(page, folder, commands):
    for name in "corpus", "examples", "tests", ".julia-env":
        (folder / name).symlink_to(ROOT / name)
    for block in blocks(page):
        if block.file:
            (folder / block.file).write_text(block.text, "utf-8")
    # The functions stand in for an activated environment.
    prelude = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; subtyping() {{ python -m subtyping "$@"; }}; '
    environment = ENVIRONMENT | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for command, expected in commands:
        if "fuzz trace" in command and not shutil.which("gdb"):
            pytest.skip("needs gdb")
        for path in re.findall(r"\.julia-env/[\d.]+", command):
            if not (ROOT / path).exists():
                pytest.skip(f"needs {path}, which .ci/run installs")
        result = subprocess.run(
            ["bash", "-c", prelude + re.sub(r"--budget \w+", _SHORT_BUDGET, command)],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        assert "Traceback" not in result.stdout
        if expected:
            assert doctest.OutputChecker().check_output(expected, result.stdout, _FLAGS), result.stdout
        else:
            assert result.returncode in (0, 1), result.stdout


@pages_with("console")
def test_commands(page, tmp_path):
    _run_commands(page, tmp_path, [step for step in _commands(page) if not _needs_julia(step[0])])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(_needs_julia(step[0]) for step in _commands(page))], ids=lambda p: p.name
)
def test_commands_that_need_julia(page, tmp_path, julia):
    _run_commands(page, tmp_path, [step for step in _commands(page) if _needs_julia(step[0])])


def test_ci_runs_the_readme_test_command():
    [command] = [line for block in blocks(PAGES[0], "sh") for line in block.text.splitlines() if " test" in line]
    assert f"\n{command.partition('#')[0].strip()}\n" in (ROOT / ".ci" / "run").read_text()
