"""Julia as people write it: right or refused, never wrong."""

import json
import re
from pathlib import Path

import pytest
from reading_support import outcomes, refused
from support import ROOT, run_julia, run_python

from subtyping import Budget, InvalidType, Universe, explain, is_subtype
from subtyping.cli.main import main
from subtyping.questions.functions import INHERITED_CONSTRUCTORS
from subtyping.reading.program import Program

QUESTIONS = ROOT / "tests" / "data" / "questions.jl"
TRAPS = [part.split("\n", 1) for part in QUESTIONS.with_name("traps.jl").read_text().split("#> ")[1:]]


def records(capsys, tmp_path, script, *options):
    (tmp_path / "script.jl").write_text(script, "utf-8")
    main(["run", *map(str, options), str(tmp_path / "script.jl"), "--json"])
    return json.loads(capsys.readouterr().out)["results"]


def test_julia_gives_the_same_answers(julia):
    assert outcomes(QUESTIONS.read_text()) == run_julia(julia, QUESTIONS).stdout.split()


def test_the_traps_have_julias_answers(julia, tmp_path):
    for number, (_, script) in enumerate(TRAPS):
        (tmp_path / f"{number}.jl").write_text(script)
    (tmp_path / "all.jl").write_text(f"""for n in 0:{len(TRAPS) - 1}
        try Base.include(Module(), joinpath(@__DIR__, "$n.jl")) catch; println("error") end
    end""")
    printed = run_julia(julia, tmp_path / "all.jl").stdout.split()
    assert printed == [word.rstrip("?") for answers, _ in TRAPS for word in answers.split()]


@pytest.mark.parametrize(("answers", "script"), TRAPS, ids=[" ".join(script.split())[:60] for _, script in TRAPS])
def test_a_trap_is_answered_as_julia_does_or_refused(answers, script):
    found = outcomes(script)
    assert [each for each in found if each in ("true", "false")] == [w for w in answers.split() if "?" not in w]
    assert "?" not in answers or any(each.endswith("refused") for each in found)


def test_the_constructors_that_a_program_inherits_are_listed(julia, tmp_path):
    listed = ", ".join(f"({signature})" for signature in INHERITED_CONSTRUCTORS)
    (tmp_path / "listing.jl").write_text(f"""
        using Dates, LinearAlgebra, Sockets, SparseArrays
        Base.visit(Core.methodtable) do m
            callee = Base.unwrap_unionall(first(Base.unwrap_unionall(m.sig).parameters))
            Base.isType(callee) && callee.parameters[1] isa TypeVar || return
            bounds = Base.uniontypes(Base.unwrap_unionall(callee.parameters[1].ub))
            any(isabstracttype, bounds) && println(m.sig <: Union{{{listed}}})
        end""")
    assert set(run_julia(julia, tmp_path / "listing.jl").stdout.split()) == {"true"}


def test_what_julias_own_tests_assert_of_types_holds_or_is_a_known_departure(julia):
    tests = Path(run_julia(julia, "-e", "print(Sys.BINDIR)").stdout).parent / "share" / "julia" / "test"
    answered = []
    for name in "subtype.jl", "specificity.jl":
        script = (tests / name).read_text("utf-8")
        lines = script.split("\n")
        for line, each in Program(Universe.julia(), Budget()).run(script):
            if lines[line - 1].lstrip().startswith("@test ") and not isinstance(each, Exception):
                answered.append((name, line, each.holds or "departure" in each.record))
    assert len(answered) > 100 and [entry for entry in answered if not entry[2]] == []


def test_every_question_is_answered():
    found = outcomes(QUESTIONS.read_text())
    assert len(found) == 45 and set(found) == {"true", "false"}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("function f(x)\n  x = ?? 1 +* \nend\nstruct A end\nf(A())", ["selected"]),
        ("f(x::Int) = x ?? 2\nf(1)\nf(:a)", ["selected", "none"]),
        ("struct A{ end\nstruct B end\nB <: Any", [refused(1), "true"]),
        ("module M\nx = ) (\nstruct B end\nend\nM.B <: Any", [refused(2), "true"]),
        ("A = Int\nA = (Bool,\nB = Int\nA <: Real\nB <: Real", [refused(2), refused(4), "true"]),
        (
            "module M\nexport # these\n  B # and no more\nx = ) (\nstruct B end\nend\nusing .M\nB <: Any",
            [refused(4), "true"],
        ),
        ("import Base:\n  size,\n  |\nx = ) (\nstruct A end\nsize(::A) = 0\nBase.size(A())", [refused(4), "selected"]),
        ("A = Int\ng() = setglobal!(Main, :A, String)\ng()\nA <: Real", ["selected", refused(4)]),
        ("Set <: AbstractSet\nstruct Set end\nSet <: AbstractSet", ["true", "false"]),
        ("f = (x::Int, y=1) -> x\nf(1)\nf(1.0)\nf(1, 2, 3)", ["selected", "none", "none"]),
        ("A = Int\ng = () -> (global A = String)\ng()\nA <: Real", [refused(3), refused(4)]),
        ("struct N <: Real; x::Int; end\nN(1)\nN(1im)\nN(N(1))\nN(1, 2)", ["selected", refused(3), refused(4), "none"]),
        ("primitive type P 8 end\nQ = P\nprimitive type P 16 end\nP == Q", ["false"]),
        ("struct P; a; end\nQ = P\nstruct P; a; P() = new(); end\nP == Q", ["false"]),
        ("f(; a) = 1\nf(; x.a)\nf(; :a => 1)", ["selected", refused(3)]),
        ("t = @testset begin end\nt isa Nothing", [refused(2)]),
        ("f(::Base.Generator{<:Vector}) = 1\nf(x for x in [1])", [refused(2)]),
        ("A = Int\ng() = (global A = String)\nh = g\nh()\nA <: Real", [refused(4), refused(5)]),
        ("typeof(weights) <: AbstractVector\nTuple{typeof(weights)} <: Tuple{Function}", [refused(1), "true"]),
        ("A = Int\ng() = (global A = String)\nh() = g()\nh()\nA <: Real", [refused(4), refused(5)]),
        ("A = Int\nlet\n  A = f(1)\nend\nA <: Real", [refused(3), "true"]),
        ("name::String = f()\nString <: Any", [refused(1), "true"]),
        ("ts = [Int]\npush!(ts, String)\nfor T in ts\n  println(T <: Real)\nend", [refused(2), refused(3)]),
        ("f(x::Int) = 1\nf(x::Nope) = 2\nf(1)", [refused(2), refused(3)]),
        ("if rand() < 0.5\n  f(x::Int) = 1\nend\nf(x) = 2\nf(1)", [refused(1), refused(5)]),
        ("struct A end\nBase.length(::A) = 0\nlength(A())\nlength([1])", ["selected", refused(4)]),
        ("struct A end\nf(::A) = 1\nstruct A; x; end\nf(A(1))", ["none"]),
        ("f(x; k=1) = 1\nf(x::Int) = 2\nf(1; k=2)\nf(1; j=2)", ["selected", "none"]),
        ("struct P{T}; x::T; y::T; end\np = P(1, 2.0)\nP(1, 2)", ["none", "selected"]),
        ("abstract type F end\nstruct G <: F end\n(::F)(x::Int) = 1\nG()(1)\nG()(1.0)", ["selected", "none"]),
        ("f(x) = 1\nf(x::Int, y=2) = 1\nmethods(f)\nwhich(f, (Int,))", ["3 methods", "selected"]),
        ("struct P{T}; x::T; end\nP(a, b) = P(a)\nmethods(P)\nmethods(P{Int})", ["2 methods", "1 method"]),
        (
            "f(::Int, y) = 1\nf(x, ::Int) = 2\nmethods(f, (Int, Int))\nmethods(f, (Real, Int))",
            ["0 methods", "1 method"],
        ),
        (
            "struct P end; p = P()\nBase.:<(::P, ::P) = 1; Base.:-(::P) = 1\np < p\n-p\n1 < 2 && P <: P",
            [*["selected"] * 2, "true"],
        ),
        ("struct P end; p = P()\nBase.getindex(::P, ::Int) = 1; Base.:*(::Int, ::P) = 1\np[1]\n2p", ["selected"] * 2),
        ("MethodError: objects of type Vector{Int64} are not callable", ["none"]),
        (
            'MethodError: no method matching f(::getfield(Main, Symbol("##5#6")), ::Int64)\n'
            "Closest candidates are:\n  f(!Matched::T<:Real, ::T<:Real) where T<:Real at a.jl:1",
            ["none"],
        ),
        (
            'MethodError: (::var"#g##kw")(::NamedTuple{(:k,), Tuple{Int64}}, ::typeof(g), ::Int64, ::Int64)'
            ' is ambiguous. Candidates:\n  (::var"#g##kw")(::Any, ::typeof(g), x::Int64, y) in Main at a.jl:3\n'
            '  (::var"#g##kw")(::Any, ::typeof(g), x, y::Int64) in Main',
            ["ambiguous"],
        ),
        ("julia> f(::Int) = 1\n\njulia> f(1.0)\nERROR: MethodError: no method matching f(::Float64)\n", ["none"]),
        (
            "MethodError: no method matching area(::Disc{Int64})\nClosest candidates are:\n  area(::Box) at a.jl:1",
            ["none"],
        ),
        (
            "Ambiguity #1\nf(x::Int64, y) @ P ~/a.jl:1\nf(x, y::Int64) @ P ~/a.jl:2\n\nPossible fix, define\n",
            ["ambiguous"],
        ),
    ],
)
def test_a_script_is_answered_or_refused_by_line(script, expected):
    assert outcomes(script) == expected


def test_each_known_departure_is_named():
    blocks = re.findall(r"```julia\n(.*?)```", (ROOT / "docs" / "semantics.md").read_text("utf-8"), re.DOTALL)
    script = "".join(blocks)
    lines = script.split("\n")
    named = {line: each.record.get("departure") for line, each in Program(Universe.julia(), Budget()).run(script)}
    departing = {line for line in named if lines[line - 1].startswith("@test_broken")}
    assert len(departing) > 10 and all(named[line] for line in departing)
    assert sum(bool(name) for name in named.values()) <= len(departing) + 4
    assert all(f"`{name}`" in (ROOT / "docs" / "semantics.md").read_text("utf-8") for name in named.values() if name)


def test_julia_is_asked_too(julia, capsys, tmp_path):
    script = """Vector{Vector} <: (AbstractVector{<:Union{E,Missing}} where E)
        module M; struct Set{T} end; end
        typeintersect(M.Set, M.Set{Int})
        f(::Int, y) = 1
        f(x, ::Int) = 2
        f(1, 1); f(1, 1.0); hasmethod(f, (Int,))"""
    found = records(capsys, tmp_path, script, "--julia")
    assert found[0]["answer"] is True
    assert [each["julia"] for each in found] == [False, "M.Set{Int64}", "ambiguous", "selected at line 4", False]


def test_using_takes_methods_from_an_export(capsys, tmp_path):
    export = ROOT / "tests" / "data" / "format-1" / "export.json"
    found = records(capsys, tmp_path, "using Planted\narea(1, 1)\narea(1, :a)", "--using", export)
    assert [each["dispatch"] for each in found] == ["ambiguous", "selected"]
    assert found[0]["fix"] == "Planted.area(::Int64, ::Int64) = ..."
    assert "--using Planted" in records(capsys, tmp_path, "using Planted\narea(1, 1)")[0]["error"]


def test_declare_reads_source_and_adds_all_or_nothing():
    universe = Universe.julia()
    universe.declare(QUESTIONS.read_text())
    assert is_subtype("Shapes.Disc{Int}", "Shapes.Shape", universe=universe)
    with pytest.raises(InvalidType, match="line 3"):
        universe.declare("f(x) = 1\nstruct Fine end\nstruct Bad <: Int end")
    with pytest.raises(InvalidType, match="unknown name"):
        universe.parse("Fine")


def test_a_plain_query_does_not_load_the_grammar():
    script = (
        "import sys; from subtyping.cli.main import main; main(['Int <: Real']); print('tree_sitter' in sys.modules)"
    )
    assert run_python("-c", script).stdout.split() == ["true", "False"]


@pytest.mark.parametrize(
    ("left", "right", "suggestion", "words"),
    [
        ("SubString{String}", "String", "AbstractString", "SubString{String} <: AbstractString <: Any"),
        ("UnitRange{Int}", "Vector{Int}", "AbstractVector{Int64}", "<: AbstractUnitRange{Int64} <:"),
        ("Int", "Type{Int}", "Int64", "`isa`"),
        ("Dict{String,Int}", "Dict{AbstractString,Real}", "Dict{<:AbstractString, <:Real}", "invariant"),
        ("Dict{String,Int}", "Dict{AbstractString,Char}", None, "invariant"),
        ("Tuple{UnitRange{Int}}", "Tuple{StridedMatrix{T}} where T", None, "no member of StridedMatrix{T}"),
    ],
)
def test_explanations_teach(left, right, suggestion, words):
    found = explain(left, right)
    assert found.suggestion == suggestion and words in str(found)
    assert suggestion is None or is_subtype(left, suggestion)


def test_a_function_in_the_place_of_a_type_suggests_the_type():
    with pytest.raises(InvalidType, match="did you mean String"):
        is_subtype("string", "Any")
