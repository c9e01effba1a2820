"""Helpers that several test modules share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from subtyping import Budget, clear_caches, is_subtype

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"
STORED = DATA / "format-1"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # hundreds of children would each compile the package


def run_python(*arguments, stdin=None, **options):
    command = [sys.executable, *map(str, arguments)]
    options.setdefault("env", ENVIRONMENT)
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False, **options)


def run_julia(program, *arguments, timeout=60):
    """A hung `<:` ignores SIGINT, and `run` sends SIGKILL when the time is up."""
    command = [program, "--startup-file=no", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=timeout)


def steps(left, right, operation=is_subtype, **options):
    """The steps of one query on empty caches."""
    budget = Budget()
    clear_caches()
    operation(left, right, budget=budget, **options)
    return budget.steps


def wait_until(condition):
    """pytest-timeout ends the wait if the condition never comes."""
    while not condition():
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def shell_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def named(**cases):
    """Cases for `parametrize`, each with its keyword as its name."""
    return [pytest.param(*case, id=name.replace("_", " ")) for name, case in cases.items()]
