"""`subtyping julia`: starts a Julia that has the package `Subtyping`, installs that, or answers its questions."""

import argparse
import os
import subprocess
import sys
from typing import Final

from ..advice.live import serve
from ..errors import UsageError
from ..julia.installation import IMPORT_PKG, SOURCES
from ..terminal import BAD_INPUT, TRUE
from .packages import julia_of

PACKAGE: Final = SOURCES / "Subtyping"
_INSTALL: Final = IMPORT_PKG + "Pkg.develop(path = ARGS[1])"


def julia(words: list[str], options: argparse.Namespace) -> int:
    if options.serve:
        serve(sys.stdin.buffer, sys.stdout.buffer)
        return TRUE
    found = julia_of(options)
    environment = {**os.environ, **found.environment, "SUBTYPING_PYTHON": sys.executable}
    if options.install:
        if words:
            raise UsageError("--install takes no arguments for Julia")
        installing = subprocess.run(found.command("-e", _INSTALL, str(PACKAGE)), env=environment)
        return BAD_INPUT if installing.returncode else TRUE
    # An empty entry stands for Julia's usual load path. Ours goes last, so that the active project stays as it is.
    environment["JULIA_LOAD_PATH"] = f"{environment.get('JULIA_LOAD_PATH', '')}{os.pathsep}{PACKAGE}"
    os.execve(found.program, [found.program, *found.options, *words], environment)
