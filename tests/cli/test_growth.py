"""Four times the input takes about four times the calls of Python functions."""

import cProfile
import pstats

import pytest

from benchmarks import scaling


def calls(name, size, folder):
    with cProfile.Profile() as profile:
        scaling.run_on(name, size, folder)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("name", scaling.INPUTS)
def test_work_is_linear(name, tmp_path):
    scaling.run_on(name, 2, tmp_path)  # what loads once is no part of the work
    assert calls(name, 320, tmp_path) < 4.8 * calls(name, 80, tmp_path)
