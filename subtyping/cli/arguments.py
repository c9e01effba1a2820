"""The commands and their options."""

import argparse
import difflib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final, NoReturn

from .. import __version__, native
from ..auditing.findings import CHECKS
from ..errors import UsageError
from ..limits import DEFAULT_STEPS

_VERSION = f"{__version__} ({'native fast path' if native.IS_IN_USE else f'pure Python: {native.WHY_NOT}'})"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage().rstrip()}")


def _seconds(text: str) -> float:
    if not text.removesuffix("s").replace(".", "", 1).isdecimal() or not 0 < float(text.removesuffix("s")) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text.removesuffix("s"))


def _checks(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names or not set(names) <= set(CHECKS):
        raise argparse.ArgumentTypeError(f"{text!r} is not among the checks: {', '.join(CHECKS)}")
    return names


def _option(help: str, metavar: str | None = None, **settings: Any) -> dict[str, Any]:
    return {"help": help, **settings} | ({"metavar": metavar} if metavar else {"action": "store_true"})


_OPTIONS: Final = {
    "--json": _option("print JSON"),
    "--types": _option("Julia source to read first", "FILE", action="append", default=[]),
    "--using": _option(
        "take the types and methods of a package, or of an export", "PACKAGE", action="append", default=[]
    ),
    "--steps": _option(f"the budget of each query (default: {DEFAULT_STEPS})", "N", type=int),
    "--explain": _option("give the reasons for each answer"),
    "--format": _option("by default that of --out, or else svg", "{svg,dot}", choices=["svg", "dot"]),
    "--out": _option("where to write", "FILE", type=Path),
    "--julia": _option(
        "the Julia to run; a question is put to it too (default: from PATH)", "PATH", nargs="?", const="julia"
    ),
    "--project": _option("the Julia environment that has the package", "DIR"),
    "--timeout": _option("the time in Julia that counts as a hang (default: 2)", "SECONDS", type=_seconds, default=2.0),
    "--only": _option(f"make only these of: {', '.join(CHECKS)}", "CHECKS", type=_checks, action="extend", default=[]),
    "--skip": _option("leave out these checks", "CHECKS", type=_checks, action="extend", default=[]),
    "--baseline": _option("pass the findings that are in this file", "FILE", type=Path),
    "--update-baseline": _option("write today's findings to the baseline"),
    "--sarif": _option("also write the findings as SARIF", "FILE", type=Path),
    "--settings": _option(
        "what to treat as your own, and to ignore (default: the package's audit.toml)", "FILE", type=Path
    ),
    "--install": _option("add the package to your Julia environment"),
    "--serve": _option(argparse.SUPPRESS),  # for the Julia package, as is the next
    "--for-tests": _option(argparse.SUPPRESS),
    "--load-timeout": _option("the longest that Julia may run (default: 600)", "SECONDS", type=_seconds, default=600.0),
}
_ASKING: Final = "--json --types --using --steps --julia --project --timeout --load-timeout"
# Each command: what it does, its arguments, and its options.
_COMMANDS: Final = {
    "ask": ("answer `A <: B`, `>:` or `==`, with reasons; `ask` itself can be left out", "QUESTION", _ASKING),
    "intersect": ("intersect two types, and say whether that is exact", "TYPE", _ASKING),
    "run": ("answer the questions in a script, a transcript or a pasted error", "FILE", f"{_ASKING} --explain"),
    "lattice": (
        "draw the Hasse diagram of some types",
        "TYPE",
        "--json --types --using --steps --julia --project --load-timeout --format --out",
    ),
    "export": (
        "write a package's types and methods to a file",
        "PACKAGE",
        "--json --out --julia --project --load-timeout",
    ),
    "audit": (
        "check a package's methods",
        "PACKAGE",
        "--json --only --skip --baseline --update-baseline --sarif --settings --for-tests "
        "--julia --project --timeout --load-timeout",
    ),
    "diff": (
        "say what a new version does to the calls of an old one",
        "VERSION",
        "--json --julia --project --load-timeout",
    ),
    "julia": (
        "start Julia with the package Subtyping; all after `--` is for Julia",
        "ARGUMENT",
        "--install --serve --julia --project",
    ),
}
# Their options are in `fuzz/cli.py`.
OF_THE_FUZZER: Final = {
    "trace": "run a Julia program, and find where it hangs, crashes or spends its time",
    "fuzz": "hunt for types on which Julia, or our own engines, are slow or wrong",
}


def _names_julia(word: str) -> bool:
    """Whether the word after `--julia` is its PATH, which is optional, and not the command's own argument."""
    is_input = (
        word in _COMMANDS.keys() - {"julia"}
        or word in OF_THE_FUZZER
        or word.startswith("-")
        or any(sign in word for sign in ("<:", ">:", "==", "{"))
    )
    return not is_input and not (os.path.isfile(word) and not os.access(word, os.X_OK))


def command_in(arguments: Sequence[str]) -> int | None:
    """The place of the first word that is no option and no option's value."""
    takes_value = False
    for place, word in enumerate(arguments):
        if word == "--" or not (takes_value or (word.startswith("-") and word != "-")):
            return place
        is_julias_path = word == "--julia" and _names_julia([*arguments, "-"][place + 1])
        takes_value = is_julias_path or (
            word != "--julia" and "metavar" in _OPTIONS.get("--out" if word == "-o" else word, ())
        )
    return None


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Options may stand anywhere, and a question needs no command."""
    pairs = zip(arguments, [*arguments[1:], "-"], strict=False)
    arguments = ["--julia=julia" if word == "--julia" and not _names_julia(after) else word for word, after in pairs]
    top = _Parser(prog="subtyping", description="Julia's subtyping and dispatch, from the command line.")
    top.epilog = "Exit status: 0 for true, 1 for false, 2 for bad input, 3 for undecided."
    top.add_argument("--version", action="version", version=_VERSION)
    commands = top.add_subparsers(title="commands", metavar="COMMAND")
    for name, (purpose, metavar, flags) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=top.epilog)
        command.add_argument("words", nargs="*", metavar=metavar)
        command.set_defaults(command=name)
        for flag in flags.split():
            command.add_argument(*(["-o"] if flag == "--out" else []), flag, **_OPTIONS[flag])
    for name, purpose in OF_THE_FUZZER.items():
        commands.add_parser(name, help=purpose)
    if (place := command_in(arguments)) is None:
        top.parse_known_args([word for word in arguments if word in ("-h", "--help", "--version")])
        top.error("ask a question, or name a command")
    word = arguments[place]
    if word not in _COMMANDS and word.islower():
        if close := difflib.get_close_matches(word, commands.choices, n=1, cutoff=0.75):
            raise UsageError(f"there is no command `{word}`; did you mean `{close[0]}`?")
    name = arguments.pop(place) if word in _COMMANDS else "ask"
    ours = arguments.index("--") if name == "julia" and "--" in arguments else len(arguments)
    options: argparse.Namespace = commands.choices[name].parse_intermixed_args(arguments[:ours])
    options.words += arguments[ours + 1 :]
    return options
