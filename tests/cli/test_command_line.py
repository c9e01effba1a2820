"""`python -m subtyping`."""

import json
from xml.etree import ElementTree

import pytest
from support import ROOT, run_julia

PLANTED = ROOT / "tests" / "data" / "Planted"
TRANSCRIPT = """\
julia> struct Tracked{T}
           value::T
       end

julia> const A = Tuple{typeof(Base.convert), Type{T}, T} where T<:NTuple{30, Union{Nothing, Tracked}}
Tuple{typeof(convert), Type{T}, T} where T<:NTuple{30, Union{Nothing, Tracked}}

julia> B = Tuple{typeof(Base.convert), Type{Tuple{Vararg{V,N} where N}}, Tuple{Vararg{V,N} where N}} where V;

julia> @time A <: B
"""


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["Int <: Real"], 0, "true"),
        (["Int >: Real"], 1, "false"),
        (["Tuple{T} where T<:Real == Tuple{Real}"], 0, "true"),
        (["intersect", "Real", "Union{Int, String}"], 0, "Int64\n  exact"),
        (["intersect", "Int", "String"], 1, "Union{}"),
        (["Vectr <: Any"], 2, "did you mean Vector"),
        (["Int"], 2, "expected a question"),
        (["intersect", "Int"], 2, "two types"),
        (["--types", "nowhere.jl", "Int <: Any"], 2, "nowhere.jl"),
        (["--steps", "-1", "Int <: Any"], 2, "budget"),
        (["audit", "nowhere.json"], 2, "nowhere.json"),
        (["export", "Dates", "--julia", "nowhere"], 2, "no such program"),
        (["interesct", "Int", "Real"], 2, "did you mean `intersect`"),
        (["lattice", "Int", "-o", "out.png"], 2, "cannot draw a .png"),
        ([], 2, "usage"),
        (["--steps", "1", "Tuple{Union{Set{Int}, Set{Bool}}} <: Tuple{Set{T}} where T"], 3, "budget of 1 steps"),
    ],
)
def test_exit_status(run, arguments, status, words):
    found, out, err = run(*arguments)
    assert found == status and words in (err if status > 1 else out) and "\x1b" not in out
    found, out, _ = run("--json", *arguments)
    assert found == status and isinstance(json.loads(out), dict)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_founding_transcript(run, tmp_path, encoding):
    (tmp_path / "report.txt").write_text(TRANSCRIPT, encoding, newline="\r\n")
    assert run("run", tmp_path / "report.txt") == (1, "false\n", "")


def test_run_names_the_line_that_it_cannot_run_and_goes_on(run, tmp_path):
    (tmp_path / "script.jl").write_text("A = Int\nA = eltype(xs)\nA <: Real\ntypeintersect(Real, Int) == Int\n")
    status, out, err = run("run", tmp_path / "script.jl")
    assert (status, out) == (2, "true\n") and "line 2" in err and "line 3" in err


@pytest.mark.parametrize(
    ("script", "answers", "complaint"),
    [
        ("module M\nusing Test, Dates\nstruct A end\nend\nM.A <: Any", "true", ""),
        ('@testset "both" begin\n@test Int <: Real\n@test (Int <: String) == false\nend', "true true", ""),
        ("let\n@show Int <: Real\nend\ntypeintersect(Int, String) === Union{}", "true true", ""),
        ("@enum Colour red green\nA = Colour\n@btime $A <: Enum{Int32}", "true", ""),
        ("It hangs:\n```text\nnot code\n```\n```julia\nInt <: Real\n```", "true", ""),
        ("A = Int\nfor i in 1:3\nglobal A = Tuple{A}\nend\nA <: Real\nA = Bool\nA <: Real", "false true", ""),
        ("v = read(f)\ntypeof(v) <: Vector", "", "v was assigned by code that could not be run"),
        ("T = eltype(xs)\nSet{Int} <: (Set{T} where T)", "true", "line 1"),
        ("Vector{<:Real} === Vector{<:Real}", "", "use `==`"),
    ],
)
def test_run_takes_the_framing_of_a_bug_report(run, tmp_path, script, answers, complaint):
    (tmp_path / "script.jl").write_text(script)
    _, out, err = run("run", tmp_path / "script.jl")
    assert out.split() == answers.split() and complaint in err and bool(err) == bool(complaint)


def test_audit_reports_a_variable_that_the_signature_never_uses(run, tmp_path):
    text = (ROOT / "tests" / "data" / "format-1" / "export.json").read_text("utf-8")
    (tmp_path / "export.json").write_text(text.replace('Core.Int64, Core.Any}"', 'Core.Int64, Core.Any} where Idle"'))
    found = json.loads(run("audit", "--json", tmp_path / "export.json")[1])["undefined_parameters"]
    assert {(each["parameter"], each["line"]) for each in found} == {("Item", 6), ("Idle", 3)}


def test_the_lattice_keeps_only_covering_edges_and_text_stays_text(run, tmp_path):
    types = ["Int", "Real", "Any", 'Val{Symbol("<b>\\"")}']
    edges = json.loads(run("lattice", "--json", *types)[1])["edges"]
    assert [(edge["supertype"], edge["subtype"]) for edge in edges] == [(1, 0), (2, 1), (2, 3)]
    assert set(ElementTree.fromstring(run("lattice", *types)[1]).itertext()) >= {"Int64", types[-1]}
    run("lattice", *types, "-o", tmp_path / "out.dot")
    assert "n0 -> n1;" in (tmp_path / "out.dot").read_text()


def test_audit_of_a_stored_export_needs_no_julia(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, out, _ = run("audit", "--json", ROOT / "tests" / "data" / "format-1" / "export.json")
    report = json.loads(out)
    [ambiguity], [undefined] = report["ambiguities"], report["undefined_parameters"]
    assert status == 1 and {ambiguity["first"]["line"], ambiguity["second"]["line"]} == {3, 4}
    assert ambiguity["fix"] == "Tuple{typeof(Planted.area), Int64, Int64}"
    assert (undefined["parameter"], undefined["line"], report["slowest_pairs"]) == ("Item", 6, None)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format_version": 1', '"format_version": 2', "format version 2"),
        ('"line": 3', '"line": null', "method 1 has None as its `line`"),
        ('"own"', '"owned"', "'own' is missing"),
    ],
)
def test_an_export_that_is_damaged_or_from_a_later_release_is_refused(run, tmp_path, old, new, words):
    text = (ROOT / "tests" / "data" / "format-1" / "export.json").read_text("utf-8")
    (tmp_path / "export.json").write_text(text.replace(old, new), "utf-8")
    status, _, err = run("audit", tmp_path / "export.json")
    assert status == 2 and words in err


def test_audit_finds_all_three_planted_faults(run, julia):
    status, out, _ = run("audit", "--json", PLANTED, "--julia", julia)
    report = json.loads(out)
    slowest = report["slowest_pairs"][0]
    assert status == 1 and len(report["ambiguities"]) == len(report["undefined_parameters"]) == 1
    assert {slowest["first"]["line"], slowest["second"]["line"]} == {10, 11}
    assert slowest["first"]["file"].endswith("Planted.jl")


def test_audit_agrees_with_julia_on_a_standard_library(run, julia, tmp_path):
    assert run("export", "Dates", "--julia", julia, "-o", tmp_path / "dates.json")[0] == 0
    report = json.loads(run("audit", "--json", tmp_path / "dates.json")[1])
    expected = run_julia(julia, "-e", "using Test, Dates; print(length(detect_ambiguities(Dates)))").stdout
    assert report["methods"] > 300 and report["unread"] == [] and len(report["ambiguities"]) == int(expected)


def test_a_package_name_never_runs_as_code(run, julia, tmp_path):
    status, _, _ = run("export", f'Dates; touch("{tmp_path / "ran"}")', "--julia", julia)
    assert status == 2 and not (tmp_path / "ran").exists()


def test_a_command_takes_only_the_options_that_it_uses(run):
    status, _, errors = run("intersect", "Int", "Real", "--sarif", "out.sarif")
    assert status == 2 and "unrecognized arguments: --sarif" in errors


def test_the_fuzzers_commands_are_ours_too(run):
    assert run("fuzz", "replay", ROOT / "corpus" / "founding-query.toml")[:2] == (
        0,
        f"ok   {ROOT}/corpus/founding-query.toml\n1 passed, 0 failed\n",
    )
    assert run("trace", "missing.jl")[0] == 2
