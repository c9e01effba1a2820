"""Pasted errors and stack traces."""

import pytest
from support import named

CLOSEST = "\n\nClosest candidates are:\n"
TRACE = """^C
[71] signal 2: Interrupt
in expression starting at /home/me/run.jl:9
subtype at /cache/build/julia/src/subtype.c:1450
exists_subtype at /cache/build/julia/src/subtype.c:1651 [inlined]
ijl_subtype_env at /cache/build/julia/src/subtype.c:2130
unknown function (ip: 0x7f3a2c1d8e52)
ml_matches at /cache/build/julia/src/gf.c:3700
_methods_by_ftype at ./reflection.jl:1120 [inlined]
gather at /home/me/model.jl:31
ijl_apply_generic at /cache/build/julia/src/gf.c:3077
Allocations: 2907 (Pool: 2898; Big: 9); GC: 0
"""
AMBIGUOUS = """ERROR: MethodError: *(::Money, ::Complex{Int64}) is ambiguous.

Candidates:
  *(a::Money, b::Number)
    @ Main ~/money.jl:11
  *(x::Real, z::Complex)
    @ Base complex.jl:342
"""


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    named(
        a_c_stack_trace=(TRACE, ["comparing types", "gather at /home/me/model.jl:31", "trace /home/me/run.jl"], []),
        both_candidates_apply=(AMBIGUOUS, ["is ambiguous", "money.jl:11", "define Base.:(*)(::Money, ::Complex"], []),
        a_variable_ties_what_fits_alone=(
            f"MethodError: no method matching clip(::Float64, ::Int64){CLOSEST}"
            "  clip(::T, !Matched::T) where T\n   @ Main a.jl:2",
            ["diagonal rule", "clip(x, Float64(y))"],
            ["None"],
        ),
        no_candidates_are_shown=(
            "MethodError: no method matching getindex(::Nothing, ::Int64)",
            ["isnothing(x)"],
            ["has no methods"],
        ),
        a_name_that_julia_also_has_inside=(
            f"MethodError: no method matching finish(::Int64){CLOSEST}  finish(!Matched::Float64)\n   @ Main a.jl:1",
            ["to finish(::Real)"],
            ["Compiler"],
        ),
        an_ambiguity_with_keywords=(
            "MethodError: kwcall(::@NamedTuple{k::Int64}, ::typeof(g), ::Int64, ::Int64) is ambiguous.\n\nCandidates:\n"
            "  kwcall(::NamedTuple, ::typeof(g), a, b::Int64)\n    @ Main a.jl:2\n"
            "  kwcall(::NamedTuple, ::typeof(g), a::Int64, b)\n    @ Main a.jl:1\n",
            ["define g(::Int64, ::Int64; options...)"],
            ["kwcall"],
        ),
        the_method_with_the_keywords_is_not_shown=(
            "MethodError: no method matching sort!(::Vector{Int64}; reverse::Bool)\n"
            "This method does not support all of the given keyword arguments (and may not support any).",
            ["not the keyword `reverse`"],
            [],
        ),
        an_interface=(
            f"MethodError: no method matching iterate(::Circle){CLOSEST}"
            "  iterate(!Matched::BitSet)\n   @ Base bitset.jl:3",
            ["define Base.iterate(x::Circle"],
            ["Union{"],
        ),
        only_the_marked_argument=(
            f"MethodError: no method matching draw(::Circle, ::Float64){CLOSEST}"
            "  draw(::Shape, !Matched::Int64)\n   @ Main a.jl:2",
            ["at argument 2", "a.jl:2"],
            ["argument 1"],
        ),
        an_unsupported_keyword=(
            f"MethodError: no method matching area(::Circle; scal::Int64){CLOSEST}"
            '  area(::Shape; scale) got unsupported keyword argument "scal"\n   @ Main a.jl:6',
            ["spell it `scale`"],
            ["not a subtype"],
        ),
        a_closure_that_captures=(
            f'MethodError: no method matching (::var"#7#8"{{Int64}})(::String){CLOSEST}'
            '  (::var"#7#8")(!Matched::Int64)\n   @ Main REPL[1]:1',
            ["String is not a subtype of Int64", "REPL[1]:1"],
            [],
        ),
        invoke=(
            f"MethodError: no method matching invoke half(::String){CLOSEST}  half(!Matched::Int64)\n   @ Main a.jl:1",
            ["half(::String) matches no method"],
            [],
        ),
        a_world_age=(
            "MethodError: no method matching fresh(::Int64)\n"
            "The applicable method may be too new: running in world age 5, "
            f"while current world is 6.{CLOSEST}"
            "  fresh(::Any) (method too new to be called from this world context.)\n   @ Main a.jl:1",
            ["invokelatest"],
            [],
        ),
        a_failed_test=(
            "sums: Error During Test at /home/me/runtests.jl:5\n  Test threw exception\n  Expression: half(1.0) == 1\n"
            f"  MethodError: no method matching half(::Float64){CLOSEST}    half(!Matched::Int64)\n     @ Main a.jl:1",
            ["widen the method at a.jl:1 to half(::Real)"],
            [],
        ),
    ),
)
def test_what_a_paste_gets(run, tmp_path, text, present, absent):
    (tmp_path / "paste.txt").write_text(text, "utf-8")
    status, output, errors = run("run", tmp_path / "paste.txt")
    assert status < 2 and errors == ""
    assert [part for part in present if part not in output] + [part for part in absent if part in output] == [], output


def test_using_brings_aliases_and_the_functions_that_a_script_extends(run, julia, tmp_path):
    (tmp_path / "Piles.jl").write_text("module Piles\nstruct Pile{T} end\nconst Coins = Pile{Int}\nend")
    script = "Piles.Coins <: Piles.Pile\nstruct Money <: Real end\nBase.:*(a::Money, b::Number) = a\nMoney() * 1im\n"
    (tmp_path / "script.jl").write_text(script)
    output = run("run", tmp_path / "script.jl", "--using", tmp_path / "Piles.jl")[1]
    assert output.startswith("true\n") and "is ambiguous" in output
