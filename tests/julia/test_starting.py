"""Finding, starting and ending Julia."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import DATA, ENVIRONMENT, is_running, run_julia, shell_script, wait_until

from subtyping.julia import installation, process
from subtyping.julia.installation import find_julia

SLOTS = range(40)
HANG = f"(Tuple{{{', '.join(f'Union{{Int, T{i}}}' for i in SLOTS)}}} where {{{', '.join(f'T{i}' for i in SLOTS)}}})"
HANG += " <: NTuple{40, Any}"


@pytest.fixture
def launcher(julia, tmp_path):
    """Like juliaup's, it takes a channel first. It notes each call."""
    body = f'echo "$1" >> {tmp_path}/calls\ncase "$1" in +*) shift;; esac\nexec {os.path.realpath(julia)} "$@"'
    return shell_script(tmp_path / "bin" / "julia", body)


def test_every_spelling_finds_the_one_program(julia, launcher, monkeypatch):
    real = Path(julia).resolve()
    monkeypatch.setenv("HOME", str(real.parents[2]))
    monkeypatch.setenv("PATH", f"{launcher.parent}:/bin:/usr/bin")
    spellings = [str(real), str(real.parent), str(real.parents[1]), f"~/{real.parents[1].name}", "+1.12", None]
    assert {Path(find_julia(spelling).program).resolve() for spelling in spellings} == {real}


def test_a_launcher_is_asked_once_and_one_julia_serves_all_questions(run, launcher, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(process.Process, "greeting", counting(process.Process.greeting, started))
    (tmp_path / "in.jl").write_text("Int <: Real\nInt <: String\ntypeintersect(Int, Real)\n")
    _, out, _ = run("run", tmp_path / "in.jl", "--json", "--julia", f"{launcher} +1.12")
    assert [each["julia"] for each in json.loads(out)["results"]] == [True, False, "Int64"]
    assert (tmp_path / "calls").read_text() == "+1.12\n" and len(started) == 2


def counting(function, calls):
    return lambda *arguments: calls.append(arguments) or function(*arguments)


@pytest.mark.parametrize("command", [["Int <: Real"], ["export", "Dates"], ["audit", "Dates"]], ids=lambda c: c[0])
@pytest.mark.parametrize(
    "body", ["exec sleep 1000", r"printf '\377\376\n'; exec sleep 1000", "exit 7"], ids=["mute", "bytes", "ends"]
)
def test_a_julia_that_does_not_start_gets_one_line(run, tmp_path, monkeypatch, command, body):
    monkeypatch.setattr(process, "STARTUP_SECONDS", 0.2)
    (tmp_path / "lib/julia").mkdir(parents=True)
    (tmp_path / "lib/julia/sys.so").touch()
    status, _, err = run(*command, "--julia", shell_script(tmp_path / "bin/julia", body))
    assert status == 2 and err.splitlines()[-1].startswith("error: ") and err.count("error") == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_hung_julia_does_not_outlive_us(julia, how):
    command = [sys.executable, "-m", "subtyping", "--julia", julia, "--timeout", "100", HANG]
    with subprocess.Popen(command, env=ENVIRONMENT) as ours:

        def is_hung():
            return any(child.cpu_times().user > 2 for child in psutil.Process(ours.pid).children())

        wait_until(is_hung)
        children = [child.pid for child in psutil.Process(ours.pid).children(recursive=True)]
        ours.send_signal(how)
    wait_until(lambda: not any(map(is_running, children)))
    assert children and ours.returncode == -how


def test_a_folder_with_a_julia_project_toml_is_a_package(run, julia, tmp_path):
    folder = shutil.copytree(DATA / "Faulty", tmp_path / "checkout")
    (folder / "Project.toml").rename(folder / "JuliaProject.toml")
    report = json.loads(run("audit", folder, "--json", "--only", "ambiguities", "--julia", julia)[1])
    assert any("stamp" in each["first"]["signature"] for each in report["ambiguities"])  # from its extension


def test_a_julia_that_breaks_an_assumption_is_refused(run, julia, tmp_path, monkeypatch):
    sources = shutil.copytree(installation.SOURCES, tmp_path / "julia")
    path = sources / "Subtyping/src/assumptions.jl"
    path.write_text(path.read_text().replace("Type{Int} isa DataType", "Type{Int} isa Union"))
    monkeypatch.setattr(installation, "SOURCES", sources)
    monkeypatch.setenv("JULIA_DEPOT_PATH", f"{tmp_path}/depot:")
    status, _, err = run("audit", "Dates", "--julia", julia)
    assert status == 2 and "we assume that `Type{T}` is a `DataType`" in err


def test_the_assumptions_hold_on_the_long_term_release(julia_lts):
    code = "print(include(ARGS[1]).objection())"
    assert run_julia(julia_lts, "-e", code, installation.SOURCES / "Subtyping/src/assumptions.jl").stdout == "nothing"
