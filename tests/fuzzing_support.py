"""Helpers that the fuzzer's tests share."""

import shlex
import signal
import sys

import pytest
from support import ROOT

from fuzz.queries import templates
from fuzz.queries.families import DECLARATIONS, SUBTYPE, Family


def family(left, right, operation=SUBTYPE):
    return Family(operation, templates.parse(left), templates.parse(right), DECLARATIONS)


TOWER = family("nest(Box{<:_}, Cat)", "nest(Box{<:_}, Animal)")


def faulty(*arguments):
    return "cmd=" + shlex.join([sys.executable, str(ROOT / "tests/data/faulty_worker.py"), *map(str, arguments)])


def heed_ctrl_c():
    """A suite that runs in the background ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def importable_in_workers(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
