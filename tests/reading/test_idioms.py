"""Ordinary Julia is read, and what is not known to be harmless spoils what it could reach."""

import pytest
from hypothesis import given
from random_types import UNIVERSE, types
from reading_support import outcomes, refused
from support import named, run_julia

from subtyping import Budget, Universe
from subtyping.reading.program import Program
from subtyping.syntax.lexer import PLAIN_NAME
from subtyping.syntax.scope import julia_library


@pytest.mark.parametrize(
    ("script", "expected"),
    named(
        a_bound_in_parentheses=("Vector{Int} <: Vector{<:(Real)}; Vector{Real} <: Vector{>:(Int)}", ["true", "true"]),
        a_sign_as_a_name=("struct E end\nconst ∞ = E()\nconst €x = ∞\ntypeof(€x) <: E", ["true"]),
        const_global=("const global A = Int\nglobal const B = Real\nA <: B", ["true"]),
        public_as_a_name=("macro public(ex)\nend\npublic(x) = 1\npublic(2)", ["selected"]),
        look_alike_letters=("µ(x) = 1\nμ(x::Int) = 2\nmethods(µ)", ["2 methods"]),
        a_documented_signature=('f(x::Int) = 1\n"Its sign."\nf(::Int8)\nf(1)', ["selected"]),
        isdefined=(
            "A = isdefined(Base, :get_extension) && !isdefined(Base, :nope) ? Int : String\nA <: Real",
            ["true"],
        ),
        a_prerelease=('A = @static Base.VERSION ≥ v"1.12.0-DEV.343" ? Int : String\nA <: Real', ["true"]),
        a_patch_release=('A = VERSION < v"1.12.3" ? Int : String\nA <: Real', [refused(1), refused(2)]),
        a_type_assertion=("f(x) = 1\nx = 1\nf(x::Real)\nf(x::Float64)", ["selected", refused(4)]),
        a_keyword_of_another_type=("f(; k::Int = 1) = 1\nf(k = 2)\nf(k = 2.0)", ["selected", "none"]),
        a_keyword_tied_to_an_argument=(
            "f(::Vector{T}; k::T) where T = 1\nf([1]; k = 2)\nf([1]; k = 0.5)",
            ["selected", "none"],
        ),
        a_default_of_another_type=("f(x; k::Float64 = 1) = 1\nf(1; k = 2.0)\nf(1)", ["selected", "none"]),
        a_keyword_that_is_not_known=("f(; k::Int) = 1\nf(k = g())", [refused(2)]),
        a_supertype_with_a_new_parameter=(
            "abstract type H{T} end; struct E end; struct N <: H{E} end\n"
            "struct E; a; end; struct N <: H{E} end\nN <: H{E}",
            ["true"],
        ),
        a_deprecated_method=('f(x::Int) = 1\n@deprecate f(x::String) f(1)\nf("a")\nf(1.0)', ["selected", "none"]),
        an_unknown_macro=("@traced f(x::Int) = 1\nf(1)\nf(1.0)", ["selected", refused(3)]),
        a_known_macro=("@inline f(x::Int) = 1\nf(1.0)", ["none"]),
    ),
)
def test_an_idiom(script, expected):
    assert outcomes(script) == expected


@pytest.mark.parametrize(
    "body",
    [
        "setproperty!(Main, :T, String)",
        "swapglobal!(@__MODULE__, :T, String)",
        "assign!(parentmodule(g), :T, String)",
        "assign!(typeof(g).name.module, :T, String)",
        "assign!(Base.active_module(), :T, String)",
        "Main.T = String",
        "@reset T String",
        "foreach(eval, code)",
        "ccall(:jl_set_global, Cvoid, (Any, Any, Any), m, :T, String)",
    ],
)
def test_a_body_that_is_not_known_to_be_harmless_spoils_the_variables(body):
    found = outcomes(f"T = Int\nconst C = Int\ng() = ({body}; 2)\nh() = g()\ndone = h()\nT <: Real\nC <: Real")
    assert found[-2:] == [refused(6), "true"]


@pytest.mark.parametrize("body", ["evalfile(name)", "getfield(Main, Symbol(:ev, :al))(code)", "Base.delete_method(m)"])
def test_a_body_that_may_evaluate_spoils_the_methods(body):
    assert outcomes(f"f(x) = 1\ng() = {body}\ndone = g()\nf(1)")[-1] == refused(4)


@pytest.mark.parametrize(
    "body", ["sum(x) + Base.length(x)", '@inbounds println("eval Main", x[1])  # include', "helper(x)"]
)
def test_a_harmless_body_spoils_nothing(body):
    assert outcomes(f"T = Int\nf(x) = {body}\nf([1])\nT <: Real\nf(2)") == ["selected", "true", "selected"]


def test_an_error_in_an_included_file_has_its_place(run, tmp_path):
    (tmp_path / "inner.jl").write_text("\nVector{Nope} <: Any")
    (tmp_path / "outer.jl").write_text('include("inner.jl")')
    assert f"{tmp_path / 'inner.jl'}:2:8: unknown name Nope" in run("run", tmp_path / "outer.jl")[2]


def read_in_a_program(text, universe):
    program = Program(universe, Budget())
    assert program.run(f"Read = {text}") == []
    return program.names.get("Read")


@given(types)
def test_the_two_parsers_give_the_same_term(term):
    assert read_in_a_program(str(term), UNIVERSE) is UNIVERSE.parse(str(term)) is term


@pytest.mark.parametrize(
    "text",
    [
        *["Val{0x1}", "Val{1f0}", "Val{-1}", "Val{Int32(1)}", "Val{'\\xe9'}", "Val{(1, :a)}", "Val{NaN32}", "Val{:µ}"],
        *["@NamedTuple{a::Int, b}", "@Kwargs{a::Vector{Int}, b::Matrix{Int}}", 'MIME"text/plain"', "Memory{Int}"],
        *["Vector{>:(Int)}", "Tuple{Vararg{T, N} where N} where Int<:T<:Real", "Dict{K} where Real>:K>:Int"],
    ],
)
def test_the_two_parsers_agree_on_literals_and_macros(text):
    universe = Universe.julia()
    assert read_in_a_program(text, universe) is universe.parse(text)


def test_julia_takes_each_sign_that_a_name_may_start_with(julia):
    signs = "".join(sign for sign in map(chr, range(0x80, 0x3000)) if PLAIN_NAME.fullmatch(sign) and not sign.isalnum())
    script = 'print(filter(c -> Base.Unicode.category_abbrev(c) != "Cn" && !Base.is_id_start_char(c), ARGS[1]))'
    assert len(signs) > 500 and run_julia(julia, "-e", script, signs).stdout == ""


def test_isdefined_has_julias_answers(julia):
    names = ["get_extension", "Int", "secret_table_token", "Iterators", "@time", "nope", "det", "uppercase"]
    printed = run_julia(julia, "-e", "foreach(n -> println(isdefined(Base, Symbol(n))), ARGS)", *names).stdout
    assert printed.split() == [str(julia_library().is_defined("Base", name)).lower() for name in names]
