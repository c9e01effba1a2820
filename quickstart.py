"""Sets up `.venv` in the clone, if that is still to do, and then runs something in it.

python3 quickstart.py fuzz [OPTION...]    the fuzzer
python3 quickstart.py test [OPTION...]    the tests
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# For each command: what pip installs, and the module to run.
COMMANDS = {"fuzz": (".", "fuzz"), "test": (".[test]", "pytest")}


def set_up(command: str, requirement: str) -> None:
    # An editable install follows changes to Python by itself, and not those to C.
    settings = b"".join(
        path.read_bytes() for path in [ROOT / "pyproject.toml", *sorted(ROOT.glob("subtyping/native/*.[ch]"))]
    )
    stamp = ENVIRONMENT / f"{command}.installed"
    if stamp.exists() and PYTHON.exists() and stamp.read_bytes() == settings:
        return
    print(f"Setting up {ENVIRONMENT}", file=sys.stderr, flush=True)
    subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    install = ["install", "--quiet", "--disable-pip-version-check", "--editable", requirement]
    subprocess.run([PYTHON, "-m", "pip", *install], check=True, cwd=ROOT)
    stamp.write_bytes(settings)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        print("error: this needs Python 3.11 or later", file=sys.stderr)
        return 2
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        print(__doc__, file=sys.stderr)
        return 2
    requirement, module = COMMANDS[sys.argv[1]]
    try:
        set_up(sys.argv[1], requirement)
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"error: could not set up {ENVIRONMENT}: {error}", file=sys.stderr)
        return 2
    command = [str(PYTHON), "-m", module, *sys.argv[2:]]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that Ctrl-C and `kill` reach the command itself
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
