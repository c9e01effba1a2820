"""The reading of a stuck Julia, on sessions recorded from Julia 1.12.5. These need neither Julia nor gdb."""

import pytest
from recording import played

from fuzz.errors import UsageError
from fuzz.queries.families import universe_of
from fuzz.tracing.hangs import read_hang
from subtyping import is_equivalent


def methods_of(hang):
    return [(method.name, method.line) for method in hang.methods.values()]


def test_an_overflow_blames_the_method_that_is_being_added():
    hang = read_hang(*played("an overflow"))
    assert (hang.operation, hang.activity) == ("intersect", "adding a method")
    assert methods_of(hang) == [("link", 2), ("link", 1)]
    assert hang.left == "Tuple{typeof(link), V, Tuple{V}, V} where {V}"
    assert hang.right == "Tuple{typeof(link), Tuple{K}, K, K} where {K}"


def test_a_hang_in_specificity_names_both_methods_and_their_whole_signatures():
    hang = read_hang(*played("specificity"))
    assert hang.operation == "specificity" and sorted(methods_of(hang)) == [("depth", 2), ("depth", 3)]
    assert all(
        side.startswith("Tuple{typeof(depth), ") and side.count("Link") == 40 for side in (hang.left, hang.right)
    )


def test_a_hang_in_inference_names_the_function_that_is_inferred():
    hang = read_hang(*played("inference"))
    assert (hang.activity, hang.caller, methods_of(hang)) == ("inference", "report", [("count_known", 2)])
    parse = universe_of("julia", hang.declarations).parse
    assert is_equivalent(parse(hang.left), parse("Tuple{typeof(count_known), NTuple{32, Union{Missing, Int}}}"))


def test_values_functions_and_bounds_are_spelled_as_julia_has_them():
    hang = read_hang(*played("values"))
    assert (hang.operation, hang.right, hang.methods) == ("subtype", "NTuple{40, Any}", {})
    assert "Val{:a}, Val{0x01}, Val{1.5}, " in hang.left
    assert "typeof(Base.sin), Array{T, 1} where {T>:Int64}}" in hang.left


def test_a_build_with_no_debug_information_gets_a_message():
    debugger, heap = played("inference")
    debugger.replies |= {command: "No symbol table is loaded." for command in debugger.replies if "evaluate" in command}
    with pytest.raises(UsageError, match="stuck in one `typeintersect`, in inference, but gdb cannot read the types"):
        read_hang(debugger, heap)
