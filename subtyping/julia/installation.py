"""Finds the Julia that a user names, and starts our scripts in it."""

import contextlib
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from ..errors import UsageError
from .process import Died, Launch, Process

SOURCES: Final = Path(__file__).resolve().parent
SPELLINGS: Final = "a program, the folder of an installation or a build, or juliaup's +CHANNEL"
_CHANNEL: Final = re.compile(r"(?:(.+?)\s+)?(\+[\w.~-]+)")
# On a new depot, Pkg fetches the general registry before all else, even in offline mode, and fails with no network.
# What needs only standard libraries does without it.
IMPORT_PKG: Final = """
import Pkg
if VERSION >= v"1.7"
    Pkg.OFFLINE_MODE[] || try Pkg.Registry.download_default_registries(stderr) catch end
    if isempty(Pkg.Registry.reachable_registries())
        empty!(Pkg.Registry.DEFAULT_REGISTRIES)
        ENV["JULIA_PKG_SERVER"] = ""
    end
end
"""


class JuliaError(UsageError):
    """Julia is missing, or could not do what was asked."""


@dataclass(frozen=True)
class Julia:
    """One very program, and not a launcher that could choose another next time."""

    program: str
    options: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # what its launcher had set

    def command(self, *arguments: str) -> list[str]:
        return [self.program, *self.options, "--startup-file=no", *arguments]

    def launch(self, *arguments: str) -> Launch:
        """For one of the roles of start.jl."""
        return Launch(self.command("--depwarn=no", "--", str(SOURCES / "start.jl"), *arguments), self.environment)


def find_julia(given: str | None = None, project: str | None = None) -> Julia:
    """`given` is one of `SPELLINGS`, and by default the `julia` on PATH.

    `project` is the environment to start it in.
    """
    options = (f"--project={_checked_project(project)}",) if project else ()
    name, channel = given or "julia", None
    if not os.path.exists(os.path.expanduser(name)) and (match := _CHANNEL.fullmatch(name)):
        name, channel = match[1] or "julia", match[2]
    path = os.path.expanduser(name)
    # A bare name is a program first: a folder of that name, such as a checkout of Julia, must not hide it.
    places = [path, *[os.path.join(path, inside, "julia") for inside in ("bin", "usr/bin", ".")]]
    program = next(filter(None, map(shutil.which, places)), None)
    if program is None:
        problem = "there is no `julia` on PATH" if name == "julia" else f"{name}: no such program"
        raise JuliaError(f"{problem}; name {SPELLINGS}")
    if not _is_julia_itself(program):
        return _chosen_by(Julia(program, (channel, *options) if channel else options), options)
    if channel:
        raise JuliaError(f"{channel} is a channel of juliaup, and {program} is not its launcher")
    return Julia(os.path.realpath(program), options)


def _checked_project(project: str) -> str:
    """Julia itself would take a mistyped path for a new, empty environment."""
    path = os.path.expanduser(project)
    if not (project.startswith("@") or os.path.exists(path)):
        raise JuliaError(f"--project {project}: no such folder")
    return path


def _is_julia_itself(program: str) -> bool:
    """An installation has its system image beside its program. A launcher, or a script around Julia, has none."""
    real = Path(os.path.realpath(program))
    return real.name.startswith("julia") and any(real.parent.parent.glob("lib/julia/sys.*"))


def _chosen_by(launcher: Julia, options: tuple[str, ...]) -> Julia:
    try:
        with contextlib.closing(
            Process(Launch(launcher.command("--compile=min", str(SOURCES / "locating.jl"))))
        ) as process:
            program, image, *settings = process.greeting()["record"]
    except (Died, KeyError, TypeError, ValueError) as error:
        reason = error if isinstance(error, Died) else "it wrote something else"
        raise JuliaError(f"{launcher.program} did not start as Julia does: {reason}") from None
    changed = {name: value for name, _, value in (each.partition("=") for each in settings) if os.getenv(name) != value}
    return Julia(program, (f"--sysimage={image}", *options) if image else options, changed)
