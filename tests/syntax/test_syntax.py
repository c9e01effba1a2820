"""Reading types, declarations, and text as people paste it."""

import pytest

from subtyping import InvalidType, ParseError, Universe, decode, is_subtype

UNIVERSE = Universe.julia()
UNIVERSE.declare("struct Layer{T} end; struct Größe{α} end; function fit end")
parse = UNIVERSE.parse


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Tuple{String, Vararg{V, N} where N} where V", "Tuple{String, Vararg{V}} where V"),
        ("@NamedTuple{a::Int, b}", "NamedTuple{(:a, :b), Tuple{Int64, Any}}"),
        ("Core.Tuple{Main.Layer, Base.Missing}", "Tuple{Layer, Missing}"),
        ("Adjoint{Int}", "LinearAlgebra.Adjoint{Int64}"),
        ("Pair{Int}{String}", "Pair{Int64, String}"),
        ("Ref{T} where Int<:T<:Real", "Ref{S} where Real>:S>:Int"),
        ("Val{1_000}", "Val{1000}"),
        ("typeof(Base.:(==))", "typeof(==)"),
        ("Größe{β} where β<:Real", "Größe{<:Real}"),
        ("Matrix (alias for Array{T, 2} where T)", "Matrix"),
        ("typeof(sin) (singleton type of function sin, subtype of Function)", "typeof(sin)"),
        ('Tuple{var"#s12", Vector{var"#s12"}} where var"#s12"<:Real', "Tuple{T, Vector{T}} where T<:Real"),
        ("Array{#s2,1} where #s2<:Real", "Vector{<:Real}"),
        ("\ufeff\x1b[32mjulia> \x1b[0mSet{Int};", "Set{Int}"),
        ("Tuple{\r\n  Int,  # the key\r\n  #= and =# String,\r\n}\r\n", "Tuple{Int, String}"),
        ("fit(x::T, y...; tol) where {T<:Real}", "Tuple{typeof(fit), T, Vararg{Any}} where T<:Real"),
        (" [2] fit(x::T; kw...) where T\n     @ Main model.jl:18", "Tuple{typeof(fit), T} where T"),
        ("fit(::T, !Matched::T) where T", "Tuple{typeof(fit), T, T} where T"),
        ("ERROR: MethodError: no method matching fit(::Int64)", "Tuple{typeof(fit), Int}"),
        ("+(a::Int64, b::Real) @ Base int.jl:87", "Tuple{typeof(+), Int, Real}"),
        ("(::Layer{T})(x) where T", "Tuple{Layer{T}, Any} where T"),
        ("Layer{T}(x::Int64) where T", "Tuple{Type{Layer{T}}, Int} where T"),
        ("fit(!Matched::Int64, Float64...; kw...)", "Tuple{typeof(fit), Int, Vararg{Float64}}"),
        ("fit(Union{Int, Bool}...) got unsupported keyword", "Tuple{typeof(fit), Vararg{Union{Int, Bool}}}"),
        ("MethodError: no method matching fit(::Bool)\nFor element-wise addition, ...", "Tuple{typeof(fit), Bool}"),
        (
            "ERROR: MethodError: Cannot `convert` an object of type String to an object of type Int64\nThe function",
            "Tuple{typeof(convert), Type{Int}, String}",
        ),
        ("[1] fit(#unused#::Int64)", "Tuple{typeof(fit), Int}"),
        ("Tuple{typeof(missing), typeof(im)}", "Tuple{Missing, Complex{Bool}}"),
        ('MIME"text/plain"', 'MIME{Symbol("text/plain")}'),
    ],
)
def test_spellings(text, plain):
    assert parse(text) is parse(plain) is parse(str(parse(text)))


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("Tuple{Vararg{Any, -1}}", 7, "negative"),
        ("Tuple{Vararg{Any, 0.0}}", 7, "must be an Int"),
        ("Set{Complex{String}}", 5, "subtype of Real"),
        ("Tuple{Int, Vectr}", 12, "did you mean Vector"),
        ("Tuple{T}", 7, "bind it with `where T`"),
        ("Vector{Int, 2}", 1, "too many parameters"),
        ("Tuple{Int, String", 18, "`}`"),
        ("Vector[Int]", 7, "braces"),
        ("SubArray{Float64, …}", 19, "show(err)"),
        (" [3] top-level scope", 6, "no signature"),
        ("Vector{str}", 8, "did you mean String"),
        ("3", 1, "a value, not a type"),
    ],
)
def test_an_error_has_its_place_and_cause(text, column, cause):
    with pytest.raises(ParseError) as caught:
        parse(text)
    assert (caught.value.line, caught.value.column) == (1, column)
    assert cause in caught.value.reason and "^" in str(caught.value)


def test_an_unknown_closure_is_a_function_of_its_own():
    for text in 'var"#14#15"', 'var"#3#4"{Int64}':
        closure = parse(text)
        assert str(closure) == text and parse(text) is closure and is_subtype(closure, "Function")
    assert not is_subtype(closure, 'var"#3#4"{Bool}', universe=UNIVERSE)


def test_declarations_skip_fields_and_constructors():
    universe = Universe.julia()
    universe.declare("""
        abstract type Shape{T<:Real} end
        "A docstring."
        Base.@kwdef mutable struct Disc{T} <: Shape{T}
            radius::T = 1
            function Disc(r::T) where T
                if r < 0; error("end") end
                new{T}(r)
            end
        end
        primitive type Bits <: Unsigned 24 end
        const Round{T} = Union{Disc{T}, Nothing}
    """)
    assert is_subtype("Round{Int}", "Union{Nothing, Shape{Int}}", universe=universe)
    assert is_subtype("Bits", "Integer", universe=universe)


@pytest.mark.parametrize(
    "bad", ["struct B <: A end", "struct B <: Nowhere end", "abstract type A end", "struct B <: B end", "struct B"]
)
def test_a_failed_declare_changes_nothing(bad):
    universe = Universe.core()
    with pytest.raises(InvalidType):
        universe.declare(f"struct A end\n{bad}")
    with pytest.raises(ParseError, match="unknown name A"):
        universe.parse("A")


def test_the_core_universe_has_no_library():
    with pytest.raises(ParseError, match="unknown name Int"):
        Universe.core().parse("Int")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["struct Größe end\r\n", "", "a", "α <: β\n", "# `⊊`, `⊈`", "x <: y # “so” – …"])
def test_files_saved_on_windows(encoding, text):
    saved = text.encode(encoding, "replace")
    assert decode(saved) == saved.decode(encoding).replace("\r", "")


def test_what_is_no_text_is_refused():
    with pytest.raises(InvalidType, match="not a text file"):
        decode(b"\x7fELF\2\1\1" + bytes(9))
