"""No input, and no closed or full stream, gives a traceback or the status of an answer."""

import shlex
import subprocess
import sys

import pytest
from support import ENVIRONMENT, ROOT

PYTHON = shlex.quote(sys.executable)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("subtyping 'Int <: Real' >/dev/full", 2),
        ("subtyping --json 'Int <: String' >/dev/full", 2),
        ("subtyping 'Vectr <: Real' 2>/dev/full", 2),
        ("subtyping 'Int <: Real' >&- 2>&-", 0),
        ("subtyping run <&-", 2),
        ("subtyping - <&-", 2),
        ("subtyping run <<< 'x = 0x1p99999'", 2),
        ("subtyping run <<< 'include(\"loop.jl\")'", 2),
        ("subtyping run .", 2),
        ("subtyping $'\\xff <: Int'", 2),
        (f"fuzz replay {ROOT}/corpus | head -1", 141),
        (f"fuzz replay {ROOT}/corpus/founding-query.toml >/dev/full", 2),
    ],
)
def test_status(tmp_path, command, status):
    (tmp_path / "loop.jl").symlink_to("loop.jl")
    arguments = ["bash", "-o", "pipefail", "-c", f"{PYTHON} -m {command}"]
    result = subprocess.run(arguments, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, check=False)
    assert result.returncode == status and b"Traceback" not in result.stderr and b"Exception" not in result.stderr
