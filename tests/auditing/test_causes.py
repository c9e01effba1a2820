"""Findings by cause, harmless fixes, several packages, SARIF and the diff."""

import json

import pytest
from support import DATA, STORED

from subtyping import MethodTable, is_subtype, parse
from subtyping.auditing import changes
from subtyping.auditing.changes import Diff, harm_of
from subtyping.julia.exports import Export, ExportedMethod


@pytest.fixture
def audit(run, julia):
    return lambda *words: json.loads(run("audit", "--json", "--skip", "slow", *words)[1])


def test_one_report_for_each_line(audit):
    found = audit(DATA / "Habits.jl")
    groups = {entry["group"]: entry for entry in found["ambiguities"]}.values()
    assert sorted(entry["first"]["line"] for entry in groups) == [13, 14, 17]
    assert "Base.show(::IO, ::Habits.Tag)" in [entry["narrow_to"] for entry in groups]
    fixes = {fix for entry in found["ambiguities"] if entry["first"]["line"] == 17 for fix in entry["fix_methods"]}
    assert fixes == {'Habits.pick(::Int64, ::Int64; options...) = error("not implemented")'}
    assert [entry["example"] for entry in found["undefined_parameters"]] == ["Tuple{typeof(Habits.origin), Nothing}"]


def test_a_file_and_a_folder_give_the_same(audit, tmp_path):
    (tmp_path / "Series/src").mkdir(parents=True)
    (tmp_path / "Series/src/Series.jl").write_text((DATA / "Series.jl").read_text())
    file, folder = (audit(path)["ambiguities"] for path in (DATA / "Series.jl", tmp_path / "Series"))
    assert [(e["first"]["line"], e["second"]["line"]) for e in file] == [
        (e["first"]["line"], e["second"]["line"]) for e in folder
    ]
    assert file and all(entry["confirmed"] for entry in file + folder)
    assert not any("mul(::Series.Q, ::Series.Q)" in fix for entry in file for fix in entry["fix_methods"])


SLIPS = """module Slips
struct Tag end
struct Amount{T<:Real} <: Real; value::T; end
Base.:(==)(a::Tag, b) = false
Base.show(io, ::Tag) = 0
solve(x::Union{Nothing,Vector{T}}; k = 1) where {T} = zero(T)
safe(x::Union{Nothing,Vector{T}}; k = 1) where {T} = zero(T)
safe(::Nothing; k = 1) = 0
end"""


def test_reports_are_on_what_the_author_wrote(audit, tmp_path, each_julia):
    """Only a convention narrows a signature, a keyword body is its method's, and Julia's names are short."""
    (tmp_path / "Slips.jl").write_text(SLIPS)
    found = audit(tmp_path / "Slips.jl", "--julia", each_julia)
    assert {entry["narrow_to"] for entry in found["ambiguities"]} == {None, "Base.show(::IO, ::Slips.Tag)"}
    assert all(entry["confirmed"] for entry in found["ambiguities"] if entry["first"]["line"] == 5)
    assert [entry["example"] for entry in found["undefined_parameters"]] == ["Tuple{typeof(Slips.solve), Nothing}"]


def test_a_folder_may_depend_on_another(audit, tmp_path):
    lower, upper = (f"{digit}b7e7f0e-52f1-4b0b-9d0e-0123456789ab" for digit in "12")
    for name, project, code in [
        ("Lower", f'uuid = "{lower}"', "f(x) = 1"),
        ("Upper", f'uuid = "{upper}"\n[deps]\nLower = "{lower}"', "import Lower; Lower.f(::Int) = 2"),
    ]:
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / "Project.toml").write_text(f'name = "{name}"\n{project}')
        (tmp_path / name / f"src/{name}.jl").write_text(f"module {name}\n{code}\nend")
    assert [entry["module"] for entry in audit(tmp_path / "Upper", tmp_path / "Lower")["piracy"]] == ["Upper"]


def test_an_older_julias_own_declaration_counts():
    declarations = "abstract type Core.Number end\nmutable struct Base.Set{T} <: Core.Number end"
    universe = Export("1.10.4", ("P",), declarations, ()).universe()
    assert universe.parse("Core.Number") is parse("Number")
    assert is_subtype("Base.Set{Int}", "Number", universe=universe)


def test_a_fix_that_takes_a_working_call_is_harm():
    table = MethodTable()
    for signature in "Tuple{Int, Any}", "Tuple{Any, Int}":
        table.add(signature, None)
    assert harm_of(table, [parse("Tuple{Int, Int}")]) is None
    assert harm_of(table, [parse("Tuple{Int, Real}")]).old.signature is parse("Tuple{Int, Any}")


def test_packages_are_judged_apart_and_where_they_meet(audit, tmp_path):
    (tmp_path / "A.jl").write_text("module A\nstruct X end\nf(::X, y) = 1\ng(::Int, y) = 1\ng(x, ::Int) = 2\nend")
    (tmp_path / "B.jl").write_text("module B\nstruct Y end\nMain.A.f(x, ::Y) = 2\nMain.A.f(::Int) = 3\nend")
    (tmp_path / "audit.toml").write_text('treat_as_own = ["A.f"]\n')
    both = tmp_path / "A.jl", tmp_path / "B.jl"
    found = audit(*both)
    assert [sorted(entry["can_mend"]) for entry in found["ambiguities"]] == [["A", "B"]]
    assert [entry["line"] for entry in found["piracy"]] == [4]
    assert audit(*both, "--settings", tmp_path / "audit.toml")["piracy"] == []
    (tmp_path / "audit.toml").write_text('ignore = ["f"]\n')
    assert audit(*both, "--settings", tmp_path / "audit.toml")["ambiguities"] == []


def test_sarif_is_as_github_takes_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export = STORED / "export.json"
    run("audit", export, "--only", "parameters", "--baseline", "known.json", "--update-baseline")
    run("audit", export, "--baseline", "known.json", "--sarif", "out.sarif")
    record = json.loads((tmp_path / "out.sarif").read_text("utf-8"))
    assert [result["ruleId"] for result in record["runs"][0]["results"]] == ["ambiguities"]
    assert "$schema" in record and "file:" not in json.dumps(record)
    run("audit", export, "--only", "parameters", "--sarif", "out.sarif")
    [result] = json.loads((tmp_path / "out.sarif").read_text("utf-8"))["runs"][0]["results"]
    assert "{" not in result["message"]["text"].replace("{{", "") and "{{" in result["message"]["text"]


def version(*arguments, cat="P.Animal", home="P"):
    declarations = f"function {home}.f end\nabstract type {home}.Animal end\nstruct {home}.Cat <: {cat} end\n"
    signatures = [f"Core.Tuple{{typeof({home}.f), {each}}}" for each in arguments]
    methods = [ExportedMethod(signature, home, "P.jl", line, True) for line, signature in enumerate(signatures, 1)]
    return Export("1.12.5", ("P",), declarations, tuple(methods))


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        (version("Real"), version("Integer"), ["lost", "rerouted"]),
        (version("Int, Any"), version("Int, Any", "Any, Int"), ["ambiguous"]),
        (version("Real"), version("Real", "Int"), ["rerouted"]),
        (version("Int", "Real"), version("Real"), ["rerouted"]),
        (version("P.Animal"), version("P.Animal", cat="Any"), ["lost"]),
        (version("Any", "P.Animal", cat="Any"), version("Any", "P.Animal"), ["rerouted"]),
        (version("Any, Int", "P.Animal, Any", cat="Any"), version("Any, Int", "P.Animal, Any"), ["ambiguous"]),
        (version("Any, Int", "Int, Any", "Int, Int"), version("Any, Int", "Int, Any"), ["ambiguous"]),
        (version("AbstractArray"), version("AbstractVecOrMat"), ["lost", "rerouted"]),
        (version("Tuple"), version("NTuple{N, T} where {N, T}"), ["lost", "rerouted"]),
        (version("Real", home="Main.P"), version("Integer", home="Main.P"), ["lost", "rerouted"]),
        (version("Int", "Union{Char, Bool}"), version("Union{Bool, Char}", "Int", "String"), []),
    ],
)
def test_what_a_new_version_does_to_calls(old, new, kinds):
    assert [change.kind for change in Diff(old, new).changes()] == kinds


def test_no_search_is_made_for_a_call_that_a_new_supertype_cannot_change(monkeypatch):
    searches = []
    monkeypatch.setattr(changes, "_example", lambda *arguments: searches.append(arguments))
    signatures = "Any", "P.Cat", "Any, Real", "Any, Int"
    assert Diff(version(*signatures), version(*signatures, cat="Any")).changes() == [] and not searches


def test_the_diff_fails_only_for_a_call_that_no_longer_works(run, tmp_path):
    for name, export in {"old": version("Real"), "more": version("Real", "Int"), "less": version("Int")}.items():
        export.write(tmp_path / f"{name}.json")
    assert run("diff", tmp_path / "old.json", tmp_path / "more.json")[0] == 0
    status, output, _ = run("diff", "--json", tmp_path / "old.json", tmp_path / "less.json")
    assert status == 1 and [change["kind"] for change in json.loads(output)["changes"]] == ["lost", "rerouted"]
