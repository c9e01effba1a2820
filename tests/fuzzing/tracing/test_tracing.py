"""`python -m fuzz trace` and `reduce`, and the reducer that they share."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from fuzzing_support import family, heed_ctrl_c
from support import ENVIRONMENT, ROOT, run_julia, run_python

from fuzz.queries import templates
from fuzz.queries.code import julia_code
from fuzz.queries.families import DECLARATIONS
from fuzz.queries.folding import rolled
from fuzz.queries.shapes import fingerprint
from fuzz.results import corpus
from fuzz.targets.debugger import gdb_command
from fuzz.tracing.commands import sorted_out

TRACE = "-m", "fuzz", "trace"
TOWERS = """
struct Link{T} end
wrap(T, n) = n == 0 ? T : Link{<:wrap(T, n - 1)}
"""


@pytest.fixture
def gdb(julia):
    if sys.platform != "linux" or not shutil.which("gdb"):
        pytest.skip("needs Linux and gdb")


def written(folder, text, name="script.jl"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def only_finding(out):
    [path] = out.glob("findings/*.json")
    return json.loads(path.read_text("utf-8")), path


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("NTuple{$n, Union{Cat, Dog}}", "Tuple{each(Union{Cat, T$i})} where {each(T$i)}"),
        ("Tuple{Rock, each(Cat), Dog}", "Tuple{Any, each(Union{X, S$i}), X} where {X, each(S$i)}"),
        ("Tuple{each(Tag{$i})}", "Tuple{each(Union{S$j, S$i})} where {S0, each(S$i)}"),
        ("nest(Box{<:_}, Cat)", "nest(Box{<:_}, Animal)"),
        ("nest(Union{Box{_}, Cat}, Cat)", "Any"),
        ("Box{T$n} where {T0<:Cat, each(T$i<:Duo{T$j, T$j})}", "Box{S$n} where {S0, each(S$i<:Duo{S$j, S$j})}"),
        ("Box{Union{each(T$i)}} where {each(T$i)}", "Box{Union{X, Cat}} where X"),
    ],
)
def test_what_repeats_is_found_again(left, right):
    original = family(left, right)
    assert fingerprint(original) in map(fingerprint, rolled(original.fixed_at(12)))


def test_a_query_in_which_nothing_repeats_is_not_rolled():
    assert rolled(family("Tuple{Cat, Box{Dog}}", "Tuple{T, Box{T}} where T")) == []


def test_the_code_of_each_corpus_family_builds_that_family_in_julia(julia, tmp_path):
    families = [corpus.load_entry(path).family for path in corpus.entry_files([ROOT / "corpus/found"])]
    sides = {side for found in families if found.operation != "dispatch" for side in (found.left, found.right)}
    sides = [side for side in sides if templates.is_sized(side)]
    checks = [f"({julia_code(side, 2, '')}) == ({templates.at_size(side, 2)})" for side in sides]
    lines = [f"{check} || println({number})" for number, check in enumerate(checks)]
    result = run_julia(julia, "--compile=min", written(tmp_path, "\n".join([DECLARATIONS, "n = 2", *lines])))
    assert [checks[int(number)] for number in result.stdout.split()] == [] and result.stderr == ""
    assert sum("1:n" in check for check in checks) > 50


def test_a_hang_in_a_child_that_precompiles_becomes_a_finding(gdb, julia, tmp_path):
    package = (
        f"module Deep\n{TOWERS}@eval depth(::$(wrap(Real, 40))) = 1\nhasmethod(depth, Tuple{{wrap(Int, 40)}})\nend"
    )
    written(tmp_path, package, "Deep/src/Deep.jl")
    script = written(tmp_path, "push!(LOAD_PATH, @__DIR__)\nusing Deep")
    environment = ENVIRONMENT | {"JULIA_DEPOT_PATH": f"{tmp_path}/depot:"}
    result = run_python(*TRACE, script, "--after", "500ms", "--out", tmp_path, env=environment)
    finding, path = only_finding(tmp_path)
    assert result.returncode == 1 and "while precompiling" in result.stdout
    assert finding["origin"]["method"] == {"name": "depth", "file": str(tmp_path / "Deep/src/Deep.jl"), "line": 5}
    assert finding["origin"]["left"].count("Link") == 40 and "nest(" in finding["family"]["left"]
    with pytest.raises(subprocess.TimeoutExpired):
        run_julia(julia, path.with_suffix(".jl"), timeout=2)
    assert run_python("-m", "fuzz", "keep", path, "--corpus", tmp_path).returncode == 0


def test_a_script_that_ends_is_no_finding(gdb, tmp_path):
    script = written(tmp_path, "print(ARGS, readline()); exit(3)")
    result = run_python(*TRACE, script, "a", "--out", tmp_path, "-x", "--", "--after", stdin="!")
    assert (result.returncode, result.stdout) == (0, '["a", "-x", "--after"]!') and "status 3" in result.stderr


def test_many_quick_queries_are_not_one_slow_query(gdb, tmp_path):
    script = written(tmp_path, f"{TOWERS}pair = Any[wrap(Int, 13), wrap(Real, 13)]\nwhile pair[1] <: pair[2] end")
    result = run_python(*TRACE, script, "--after", "700ms", "--budget", "4s", "--out", tmp_path)
    assert result.returncode == 0 and f"running in the top-level statement at {script}:5" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_tracer(gdb, tmp_path, number):
    script = written(tmp_path, 'run(detach(`sleep 500`), wait=false); println("started"); while true end')
    options = {"env": ENVIRONMENT, "stdout": subprocess.PIPE, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([sys.executable, *TRACE, script, "--out", tmp_path], **options) as tracer:
        assert tracer.stdout.readline() == b"started\n"
        started = psutil.Process(tracer.pid).children(recursive=True)
        assert {"gdb", "julia", "sleep"} <= {process.name() for process in started}
        tracer.send_signal(number)
    survivors = psutil.wait_procs(started, timeout=10)[1]
    assert [process for process in survivors if process.status() != psutil.STATUS_ZOMBIE] == []


def installation(folder):
    """Has the files of one, and its program says that it ran."""
    for inside in "bin", "lib/julia":
        (folder / inside).mkdir(parents=True)
    written(folder, "", "lib/julia/sys.so")
    written(folder, "#!/bin/sh\necho ran", "bin/julia").chmod(0o755)
    return folder


def test_without_gdb_it_says_what_to_install(tmp_path):
    script = written(tmp_path, "")
    result = run_python(*TRACE, script, "--julia", installation(tmp_path), env=ENVIRONMENT | {"PATH": str(tmp_path)})
    assert result.returncode == 2 and "gdb" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="tracing needs Linux")
def test_where_attaching_is_refused_the_script_is_not_run(tmp_path):
    refusal = '^error,msg="ptrace: Operation not permitted."'
    answers = f"""case "$line" in *attach*) echo '{refusal}';; *) echo '^done,inferior="i2"';; esac"""
    written(tmp_path, f"#!/bin/sh\nwhile read line; do {answers}; done", "gdb").chmod(0o755)
    result = run_python(
        *TRACE, written(tmp_path, ""), "--julia", installation(tmp_path), env=ENVIRONMENT | {"PATH": str(tmp_path)}
    )
    assert (result.returncode, result.stdout) == (2, "") and "ptrace_scope" in result.stderr


def test_reduce_shrinks_a_wrong_answer(julia, tmp_path):
    text = """
    abstract type Shape{T<:Real} end
    struct Disc{T} <: Shape{T} end
    const U = Union{Disc{Int}, String}
    Int <: Real
    Tuple{U, U, Symbol} <: Union{Tuple{U, Disc{Int}, Any}, Tuple{String, Any, Symbol}}
    """
    result = run_python("-m", "fuzz", "reduce", written(tmp_path, text), "--target", "julia", "--out", tmp_path)
    finding, path = only_finding(tmp_path)
    assert result.returncode == 1 and "line 5: julia 1.12" in result.stdout and finding["kind"] == "wrong-answer"
    assert "Symbol" not in str(finding["family"]) and "wrong answer" in run_julia(julia, path.with_suffix(".jl")).stderr


def test_an_overflow_becomes_a_crash_with_both_methods(gdb, julia, tmp_path):
    result = run_python(*TRACE, ROOT / "examples/overflow.jl", "--out", tmp_path)
    finding, path = only_finding(tmp_path)
    assert (result.returncode, finding["kind"]) == (1, "crash") and "untie argument" in result.stdout
    assert {finding["origin"][role]["line"] for role in ("method", "other_method")} == {2, 3}
    assert "StackOverflowError" in run_julia(julia, path.with_suffix(".jl")).stderr


def test_the_scripts_own_recursion_is_no_finding(gdb, tmp_path):
    code = "down(T) = (Base.inferencebarrier(T) <: Vector{<:Real}) + down(T); down(Vector{Int})"
    result = run_python(*TRACE, "--out", tmp_path, "-t", "2", "-e", f"try {code} catch; print(:caught) end")
    assert (result.returncode, result.stdout) == (0, "caught")


def test_many_slow_queries_give_a_profile(gdb, tmp_path):
    text = """total(row::Tuple{Vararg{Union{Val,T}}}) where {T} = 0
    for k in 1:10^6
        hasmethod(total, Tuple{Tuple{[Union{Int,Val{100k + i}} for i in 1:11]...}})
    end"""
    result = run_python(*TRACE, written(tmp_path, text), "--budget", "6s", "--out", tmp_path)
    profile = json.loads((tmp_path / "profile.json").read_text("utf-8"))
    assert result.returncode == 0 and next(iter(profile["activities"])) == "types"
    assert (profile["methods"][0]["name"], profile["methods"][0]["line"]) == ("total", 1)


def test_a_julia_that_is_stuck_is_left_running(gdb, julia, tmp_path):
    allow = "ccall(:prctl, Cint, (Cint, Clong...), 0x59616d61, -1)"  # under Yama, lets any process of the user's attach
    script = written(
        tmp_path, f"{TOWERS}{allow}\nprintln(); Base.morespecific(wrap(Int, 40), wrap(Char, 40)) && exit()"
    )
    with subprocess.Popen([julia, "--startup-file=no", script], stdout=subprocess.PIPE) as stuck:
        try:
            stuck.stdout.readline()
            result = run_python(*TRACE, "--pid", stuck.pid, "--after", "500ms", "--out", tmp_path)
            assert result.returncode == 1 and "`morespecific`" in result.stdout
            assert psutil.Process(stuck.pid).status() in (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING)
        finally:
            stuck.kill()


def test_a_folder_traces_the_loading_of_its_package(gdb, tmp_path):
    written(tmp_path, f"module Links\n{(ROOT / 'examples/overflow.jl').read_text()}\nend", "Links/src/Links.jl")
    environment = ENVIRONMENT | {"JULIA_DEPOT_PATH": f"{tmp_path}/depot:{Path.home()}/.julia:"}
    result = run_python(*TRACE, tmp_path / "Links", "--out", tmp_path, env=environment)
    assert result.returncode == 1 and "overflowed its stack" in result.stdout and "precompiling" in result.stdout


def test_a_folder_with_test_traces_its_tests(gdb, tmp_path):
    written(tmp_path, "module Links end", "Links/src/Links.jl")
    written(tmp_path, 'name = "Links"\nuuid = "0b7e7f0e-52f1-4b0b-9d0e-0123456789ab"', "Links/Project.toml")
    written(tmp_path, (ROOT / "examples/overflow.jl").read_text(), "Links/test/runtests.jl")
    environment = ENVIRONMENT | {"JULIA_DEPOT_PATH": f"{tmp_path}/depot:", "JULIA_PKG_OFFLINE": "true"}
    result = run_python(*TRACE, tmp_path / "Links", "--test", "--out", tmp_path, env=environment)
    assert result.returncode == 1 and "overflowed its stack" in result.stdout and "runtests.jl" in result.stdout


@pytest.mark.parametrize(
    ("words", "parts"),
    [
        ("-t 2 a.jl -t --out o b", ("--out o", "-t 2", "a.jl -t b")),
        ("--project a.jl", ("--project=@.", "", "a.jl")),
        ("--project env -e 1 -- --after", ("--project env", "-e 1", "--after")),
    ],
)
def test_whose_each_argument_is(words, parts):
    assert tuple(map(" ".join, sorted_out(words.split()))) == parts


def test_towers_that_differ_by_a_constant_keep_that_difference():
    original = family("nest(Box{<:_}, Box{<:Box{<:Cat}})", "nest(Box{<:_}, Animal)")
    assert original in rolled(original.fixed_at(12))


@pytest.mark.parametrize("fault", ["internal-error", "internal-warning"])
def test_a_fault_of_gdb_leaves_no_core_file(gdb, tmp_path, fault):
    result = subprocess.run(gdb_command(), input=f"maint {fault} planted\n".encode(), cwd=tmp_path, capture_output=True)
    assert b"planted" in result.stdout and result.returncode != -signal.SIGABRT
    assert not list(tmp_path.iterdir())
