"""The command that `trace` runs, from the words that a user would give to Julia."""

import re
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from subtyping.files import read_text
from subtyping.julia.installation import IMPORT_PKG, Julia

from ..errors import UsageError

_CODE: Final = ("-e", "--eval", "-E", "--print", "-m", "--module")
# Julia's options whose value may be the next word.
_WITH_A_VALUE: Final = (*_CODE, "-t", "--threads", "-p", "--procs", "-L", "--load", "-J", "--sysimage", "-C", "-H")
_OURS: Final = ("--julia", "--project", "--after", "--budget", "--out", "--pid")
_OUR_FLAGS: Final = ("--test", "-h", "--help")
# The folder and the name are arguments, and so stay text.
_LOAD: Final = "pushfirst!(LOAD_PATH, ARGS[1]); Base.require(Main, Symbol(ARGS[2]))"
_TEST: Final = IMPORT_PKG + "Pkg.activate(ARGS[1]); Pkg.test(test_args = ARGS[2:end])"


def sorted_out(words: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Our options, Julia's, and the script with its arguments. All after `--` is the script's."""
    ours: list[str] = []
    julias: list[str] = []
    rest: list[str] = []
    waiting = list(words)
    while waiting and (word := waiting.pop(0)) != "--":
        if word == "--project" and not rest and (not waiting or re.search(r"^-|\.jl$", waiting[0])):
            ours.append("--project=@.")  # as Julia takes it with no folder
        elif word.partition("=")[0] in (*_OURS, *_OUR_FLAGS):
            ours += [word, waiting.pop(0)] if word in _OURS and waiting else [word]
        elif rest or not word.startswith("-"):
            rest.append(word)
        else:
            julias += [word, waiting.pop(0)] if word in _WITH_A_VALUE and waiting else [word]
    return ours, julias, rest + waiting


def command_for(julia: Julia, options: list[str], rest: list[str], with_tests: bool) -> list[str]:
    _check_options(julia, options)
    has_code = any(option.partition("=")[0] in _CODE for option in options)
    if not has_code and not rest:
        raise UsageError("name a script or a package's folder, or give `-e CODE` or `--pid PID`")
    if not has_code and (folder := Path(rest[0]).resolve()).is_dir():
        if with_tests:
            return julia.command(*options, "-e", _TEST, "--", str(folder), *rest[1:])
        return julia.command(*options, "-e", _LOAD, "--", *_package_in(folder))
    if with_tests:
        raise UsageError("--test needs the folder of a package")
    if not has_code and not Path(rest[0]).is_file():
        raise UsageError(f"{rest[0]}: no such file")
    return julia.command(*options, *(["--", *rest] if rest else []))


def _check_options(julia: Julia, options: list[str]) -> None:
    """Julia would refuse a mistyped one only as the script's own failure."""
    names = [
        o.partition("=")[0] for before, o in zip(["", *options], options, strict=False) if before not in _WITH_A_VALUE
    ]
    if names := [name for name in names if name.startswith("--")]:
        pages = [subprocess.run([julia.program, page], capture_output=True) for page in ("--help", "--help-hidden")]
        known = re.findall(r"--[\w-]+", b"".join(page.stdout for page in pages).decode(errors="replace"))
        if strays := [name for name in names if name not in known]:
            raise UsageError(f"{strays[0]} is no option of `trace`, and none of Julia's")


def _package_in(folder: Path) -> tuple[str, str]:
    """The entry of the load path that has it, and its name."""
    for file in filter(Path.is_file, [folder / "JuliaProject.toml", folder / "Project.toml"]):
        try:
            return str(folder), str(tomllib.loads(read_text(file))["name"])
        except (tomllib.TOMLDecodeError, KeyError):
            raise UsageError(f"{file} names no package") from None
    if not (folder / "src" / f"{folder.stem}.jl").is_file():
        raise UsageError(f"{folder} is no package: it has no Project.toml, and no src/{folder.stem}.jl")
    return str(folder.parent), folder.stem
