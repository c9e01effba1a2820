"""`subtyping audit --skip slow` beside loading a package and running Test's two checks, as whole processes."""

import subprocess
import sys
from functools import partial
from typing import Final

from .timing import seconds

_ROUNDS: Final = 5
# The audit loads the package's extensions, so its peer does too.
_PEER: Final = """
using Test
package = Base.require(Main, Symbol(ARGS[1]))
project = Base.parsed_toml(Base.env_project_file(pkgdir(package)))
for (name, uuid) in get(project, "weakdeps", ())
    id = Base.PkgId(Base.UUID(uuid), name)
    Base.locate_package(id) === nothing || Base.require(id)
end
detect_ambiguities(package; recursive = true), detect_unbound_args(package; recursive = true)
"""


def _run(command: list[str]) -> None:
    if (result := subprocess.run(command, capture_output=True, text=True, check=False)).returncode > 1:
        raise SystemExit(result.stderr)


def run(julia: str, packages: list[str]) -> None:
    for package in packages:
        ours = [sys.executable, "-m", "subtyping", "audit", package, "--skip", "slow", "--julia", julia]
        theirs = [julia, "--startup-file=no", "-e", _PEER, package]
        rounds = [[seconds(partial(_run, command)) for command in (ours, theirs)] for _ in range(_ROUNDS)]
        audit, peer = map(min, zip(*rounds, strict=True))
        print(f"  {package:20}{audit:6.2f} s, and Test {peer:.2f} s: {audit / peer:.2f} ×", flush=True)
