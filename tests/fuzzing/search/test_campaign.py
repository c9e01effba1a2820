"""`python -m fuzz`, from the outside."""

import asyncio
import contextlib
import json
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from fuzzing_support import faulty, heed_ctrl_c
from hypothesis import find
from support import ENVIRONMENT, ROOT, STORED, is_running, run_python, wait_until

from fuzz.cli import main
from fuzz.results.seeds import load_seeds
from fuzz.search import strategies
from fuzz.search.executors import jobs_for
from fuzz.targets import engines

TOY = "cmd=" + shlex.join([sys.executable, str(ROOT / "examples/toy_checker.py")])


def fuzz(*arguments):
    return run_python("-m", "fuzz", *arguments)


def findings(folder):
    return json.loads((folder / "report.json").read_text("utf-8"))["findings"]


def start_until_a_finding(out, *arguments, kind="*"):
    command = [sys.executable, "-m", "fuzz", "--budget", "100s", "--seed", "1", "--timeout", "200ms", "--out", out]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(
        [*command, *arguments], env=ENVIRONMENT, encoding="utf-8", preexec_fn=heed_ctrl_c, **pipes
    )
    wait_until(lambda: process.poll() is not None or list(out.glob(f"findings/*-{kind}-*.json")))
    return process


def run_until_a_finding(out, *arguments, kind="timeout"):
    process = start_until_a_finding(out, *arguments, kind=kind)
    wait_until(lambda: process.poll() is not None or kind in [found["kind"] for found in findings(out)])
    process.send_signal(signal.SIGINT)
    return process.communicate()[0], process.returncode


def test_a_blow_up_in_the_reference_is_shown_beside_the_solver_and_fails_nothing(tmp_path):
    output, _ = run_until_a_finding(tmp_path, "--target", "reference")
    found = next(found for found in findings(tmp_path) if not found.get("law"))
    assert (found["target"], found["kind"], found["fails_run"]) == ("reference", "timeout", False)
    assert found["growth"]["points"] and "the solver takes" in output and "slow by design" in output
    assert {path.suffix for path in tmp_path.glob(f"findings/{found['id']}.*")} == {".jl", ".json", ".md"}
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")


def test_a_finding_in_the_example_checker_fails_the_run_and_joins_the_corpus(tmp_path):
    out, kept = tmp_path / "out", tmp_path / "corpus"
    assert run_until_a_finding(out, "--target", TOY)[1] == 1
    for path in out.glob("findings/*.json"):
        assert fuzz("keep", path, "--corpus", kept).returncode == 0
    assert fuzz("replay", kept).returncode == 0
    again = fuzz("--budget", "1500ms", "--target", TOY, "--out", out, "--corpus", kept)
    assert again.returncode == 0 and "in the corpus" in again.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_kill_9_loses_no_finding_and_leaves_no_worker(tmp_path):
    out, pids = tmp_path / "out", tmp_path / "pids"
    pids.mkdir()
    process = start_until_a_finding(out, "--target", faulty("hang", pids), "--jobs", "2")
    process.kill()
    process.communicate()
    saved = {path.stem for path in out.glob("findings/*.json")}
    wait_until(lambda: not any(map(is_running, os.listdir(pids))))
    resumed = fuzz("--budget", "2s", "--target", faulty("hang"), "--out", out)
    assert saved and resumed.returncode == 1 and {found["id"] for found in findings(out)} == saved


def test_a_dask_cluster_on_loopback(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        output, status = run_until_a_finding(
            tmp_path, "--target", faulty("crash"), "--scheduler", cluster.scheduler_address, kind="crash"
        )
    assert status == 1 and findings(tmp_path)[0]["kind"] == "crash", output


def running_below(process, script):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] * (len(words := child.cmdline()) == 2 and words[1].endswith(script))
    return found


@pytest.mark.parametrize("victim", ["job", "whole.py", "dask"])
def test_a_run_outlives_its_processes(tmp_path, monkeypatch, victim):
    """The checker is right, and quick at these sizes, so there is nothing to find."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    shutil.copy(ROOT / "examples/toy_checker.py", tmp_path / "whole.py")
    target = "cmd=" + shlex.join([sys.executable, str(tmp_path / "whole.py")])
    command = [sys.executable, "-m", "fuzz", "--budget", "100s", "--max-size", "2", "--timeout", "20s", "--jobs", "2"]
    with contextlib.ExitStack() as stack:
        if victim == "dask":
            options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            cluster = stack.enter_context(pytest.importorskip("distributed").LocalCluster(**options))
            command += ["--scheduler", cluster.scheduler_address]
        log = stack.enter_context(open(tmp_path / "log", "w"))
        command += ["--target", target, "--out", tmp_path]
        process = subprocess.Popen(command, env=ENVIRONMENT, stdout=log, stderr=log, preexec_fn=heed_ctrl_c)
        stack.callback(process.kill)
        owner = psutil.Process() if victim == "dask" else process
        wait_until(lambda: len(running_below(owner, "whole.py")) > 2)
        worker = running_below(owner, "whole.py")[-1]
        (worker if victim == "whole.py" else worker.parent()).kill()
        if victim == "whole.py":
            known = set(running_below(owner, "whole.py"))
            wait_until(lambda: set(running_below(owner, "whole.py")) - known)
        else:
            wait_until(lambda: "warning" in (tmp_path / "log").read_text() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130, (tmp_path / "log").read_text()
    assert findings(tmp_path) == [] and "Traceback" not in (tmp_path / "log").read_text()


def test_a_failure_of_ours_has_its_own_status(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("fuzz.search.campaign.jobs_for", lambda *_: 1 / 0)
    assert main(["--target", "solver", "--out", str(tmp_path)]) == 3 and findings(tmp_path) == []
    assert "the fuzzer itself failed" in capsys.readouterr().err


def test_the_methods_of_a_source_file_can_be_mutated(tmp_path):
    source = """module Nets
        "A layer."
        struct Layer{T}
            weights::Vector{T}
        end
        function fit(x::Union{Nothing, Layer{T}}, rate = 0.1) where T
            return x ?? rate
        end
        Base.show(io::IO, ::MIME"text/plain", layer::Layer) = nothing
        ⊕(a::Layer, b::Real) = a
    end"""
    (tmp_path / "Nets.jl").write_text(source, "utf-8")
    seeds = load_seeds([tmp_path / "Nets.jl"])
    assert any("Union{Layer{T}, Nothing}" in str(seed) for seed in seeds)
    assert any("Layer, Real}" in str(seed) for seed in seeds)
    assert {engines.run(seed.at(2))["answer"] for seed in seeds} == {True, False}


def test_a_users_signatures_can_be_mutated(tmp_path):
    (tmp_path / "mine.jl").write_text("struct Layer{T} end\nfit(x::Union{Nothing, Layer{T}}) where T\n")
    drawn = find(strategies.mutated(load_seeds([tmp_path / "mine.jl"]), "subtype"), lambda family: family.is_sized)
    assert "Layer" in str(drawn) and engines.run(drawn.at(3))["answer"]


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("answer = false", "answer = true", 1, "should be true"),
        ("n = 4, answer = false, max_steps = ", "n = 4, answer = false, max_steps = -", 1, "the bound is"),
        ("format_version = 1", "format_version = 2", 2, "format version 2"),
        ("Tracked}", "Untracked}", 2, "unknown name Untracked"),
        ("cases = [", "cases = [[", 2, "in TOML: Unclosed"),
    ],
)
def test_replay_notices_a_changed_entry(tmp_path, old, new, status, words):
    (tmp_path / "entry.toml").write_text((ROOT / "corpus/founding-query.toml").read_text().replace(old, new))
    result = fuzz("replay", tmp_path)
    assert result.returncode == status and words in result.stdout + result.stderr


@pytest.mark.parametrize(
    "arguments",
    [["--budget", "soon"], ["--jobs", "0"], ["--target", "julia=nowhere"], ["replay", "nowhere"], ["keep", "nowhere"]],
)
def test_bad_usage(arguments):
    result = fuzz(*arguments)
    assert result.returncode == 2 and "error" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("name", "command", "old", "new", "words"),
    [
        ("run/findings/julia-timeout-fc70cab6.json", "keep", '"target": "julia"', '"target": null', "target"),
        ("run/findings/julia-timeout-fc70cab6.json", "keep", '"points"', '"spots"', "points"),
        ("run/findings/julia-timeout-fc70cab6.json", "keep", '"kind": "timeout"', '"kind": "wrong-answer"', "answer"),
        ("entry.toml", "replay", "operation", "operaton", "unknown key `operaton`"),
        ("entry.toml", "replay", "n = 4, ", "", "needs its size"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, monkeypatch, capsys, name, command, old, new, words):
    damaged = tmp_path / (STORED / name).name
    damaged.write_text((STORED / name).read_text("utf-8").replace(old, new), "utf-8")
    monkeypatch.chdir(tmp_path)
    assert main([command, damaged.name]) == 2 and words in capsys.readouterr().err


def test_a_run_that_tested_nothing_says_so(tmp_path):
    result = fuzz("--budget", "1ms", "--target", "solver", "--out", tmp_path)
    assert result.returncode == 2 and "nothing was tested on solver" in result.stderr


def test_files_of_format_1_still_open(tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    result = fuzz("--budget", "2s", "--target", "solver", "--out", tmp_path / "run")
    stored = [found | {"fails_run": False} for found in findings(STORED / "run")]
    reread = [{key: value for key, value in found.items() if key != "known"} for found in findings(tmp_path / "run")]
    assert result.returncode == 0 and stored and all(found in reread for found in stored)
    assert fuzz("replay", STORED / "entry.toml").returncode == 0
    assert (
        str(pickle.loads((STORED / "term.pickle").read_bytes())) == "Tuple{Grid{T}, Val{:a}, Vararg{T}} where T<:Real"
    )


def test_a_short_run_finds_a_blow_up_in_julia(julia, tmp_path):
    output, status = run_until_a_finding(tmp_path, "--target", f"julia={julia}")
    assert status == 1 and findings(tmp_path)[0]["target_version"].startswith("1.12."), output


def test_closing_a_cluster_while_a_round_comes_back_logs_no_traceback(tmp_path, caplog):
    async def slow_to_answer(**_):
        (tmp_path / "fetching").touch()
        await asyncio.sleep(1)

    options = {"n_workers": 1, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with pytest.importorskip("distributed").LocalCluster(processes=False, **options) as cluster:
        cluster.scheduler.handlers["gather"] = slow_to_answer
        with jobs_for("run", 1, cluster.scheduler_address, print) as jobs:
            jobs.submit(int)
            wait_until((tmp_path / "fetching").exists)
        assert [record for record in caplog.records if record.name == "tornado.application"] == []


def test_a_finding_that_a_mended_checker_no_longer_shows_is_not_new(tmp_path):
    checker = tmp_path / "checker.py"
    checker.write_text((ROOT / "tests/data/faulty_worker.py").read_text())
    target = "cmd=" + shlex.join([sys.executable, str(checker), "no-to-unions"])
    run_until_a_finding(tmp_path, "--target", target, kind="wrong-answer")
    checker.write_text(checker.read_text().replace("lies.get(fault, False)", "False"))
    result = fuzz("--target", target, "--budget", "3s", "--seed", "1", "--out", tmp_path)
    assert "no longer shown" in result.stdout and not any(found["fails_run"] for found in findings(tmp_path)[:1])
