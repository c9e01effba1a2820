"""The benchmark of method tables borrows the Julia package's source, and so can break when that changes."""

import re
import subprocess

import pytest

from benchmarks import tables


def test_a_table_gets_julias_answers(julia, capsys):
    tables.run(julia, ["Printf"])
    assert re.search(r"is_subtype: \d+ pairs, of which ([1-9]\d*) hold here and \1 in Julia", capsys.readouterr().out)


def test_a_package_that_does_not_load_is_no_empty_table(julia):
    with pytest.raises(subprocess.CalledProcessError):
        tables.run(julia, ["NoSuchPackage"])
