"""The fuzzer's templates, fingerprints and shrinking."""

import pytest
from fuzzing_support import family
from hypothesis import given

from fuzz.errors import UsageError
from fuzz.queries import shapes, templates
from fuzz.queries.families import SUBTYPE, Family, checked, declared_name
from fuzz.search import growth, strategies
from fuzz.search.oracles import Symptom
from fuzz.search.shrinking import shrink


@pytest.mark.parametrize(
    ("template", "at_two"),
    [
        ("Tuple{each(Tag{$(2i+1)}), Cat}", "Tuple{Tag{3}, Tag{5}, Cat}"),
        ("nest(Box{<:_}, Tag{$n})", "Box{<:Box{<:Tag{2}}}"),
        ("T$n where {T0, each(T$i<:T$j)}", "T2 where {T0, T1<:T0, T2<:T1}"),
        ("Union{each(Tuple{before(Cat), Dog, after(Any)})}", "Union{Tuple{Dog, Any}, Tuple{Cat, Dog}}"),
    ],
)
def test_a_template_at_a_size(template, at_two):
    assert str(templates.at_size(templates.parse(template), 2)) == at_two


@given(strategies.growing(SUBTYPE))
def test_a_drawn_family_survives_being_stored(drawn):
    assert Family.from_record(drawn.to_record()).at(3) == drawn.at(3)


@pytest.mark.parametrize("text", ["run(`id`)", "Box{exit()}", 'Val{"$(exit())"}', "Cat; exit()", "@eval Cat"])
def test_a_template_admits_no_code(text):
    with pytest.raises(UsageError):
        templates.parse(text)
    with pytest.raises(UsageError):
        checked(f"struct Trap <: {text} end")


def test_names_leaves_and_padding_do_not_make_a_new_finding():
    first = family("NTuple{$n, Union{Box{Cat}, Dog}}", "Tuple{each(Box{T$i})} where {each(T$i)}")
    same = family("Tuple{Rock, each(Union{Cat, Jar{Dog}})}", "Tuple{Any, each(Jar{S$i})} where {each(S$i)}")
    other = family("NTuple{$n, Union{Box{Cat}, Dog}}", "NTuple{$n, Box{T}} where T")
    assert shapes.fingerprint(first) == shapes.fingerprint(same) != shapes.fingerprint(other)


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        ("NTuple{$n, Union{Cat, Dog}}", "Tuple{Vararg{T}} where T", shapes.LEFT_UNIONS),
        ("NTuple{$n, Cat}", "Tuple{Vararg{Union{X, Y}}} where {X, Y}", shapes.RIGHT_CHOICES),
        ("nest(Box{<:_}, Cat)", "nest(Box{<:_}, Animal)", shapes.INVARIANT_NESTING),
        ("T$n where {T0, each(T$i<:Tuple{T$j, T$j})}", "Cat", shapes.SHARED_BOUNDS),
        ("NTuple{$n, Union{Cat, Dog}}", "Union{each(Tuple{before(Cat), Dog, after(Any)})}", shapes.COVER),
    ],
)
def test_the_likely_cause(left, right, cause):
    assert shapes.likely_cause(family(left, right)) == cause


def test_shrinking_keeps_only_what_the_symptom_needs():
    def examine(candidate):
        fails = candidate.is_sized and shapes.likely_cause(candidate) == shapes.LEFT_UNIONS
        return Symptom("timeout", candidate, 9, "") if fails else None

    start = family("Tuple{Jar{Rock}, each(Union{Duo{Cat, Tag{$i}}, Dog, Box{Rock}})}", "Tuple{Vararg{T}} where T")
    smallest, finished = shrink(examine(start), examine, float("inf"))
    assert finished and str(smallest.family) == "NTuple{$n, Union{Dog, Cat}}  <:  Cat"


def test_the_fitted_growth():
    points = [(n, 2.0**n / 100_000) for n in (6, 8, 10)]
    assert growth.summary(points, 30, 1.0)["text"] == "×2.0 for each element, past 1 s at n=17"


def test_a_finding_keeps_the_declarations_that_its_witness_needs():
    kept = family("Box{Cat}", "Box{Cat}").with_needed_declarations("Box{Rock}").declarations
    assert [declared_name(line) for line in kept.splitlines()] == ["Animal", "Cat", "Rock", "Box"]
