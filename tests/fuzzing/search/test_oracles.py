"""Laws, stacks and baselines: faults are planted, and the fuzzer finds them."""

import json
import shlex
import sys
from collections import Counter

import pytest
from fuzzing_support import (
    TOWER,
    family,
    importable_in_workers,  # noqa: F401
)
from support import ROOT, run_julia, run_python

import fuzz
from fuzz.cli import main
from fuzz.errors import UsageError
from fuzz.queries import templates, wording
from fuzz.queries.laws import Assertion, Breach
from fuzz.results.findings import load_finding
from fuzz.results.report import Report
from fuzz.search import breaches, growth, oracles
from fuzz.search.batches import Batches
from fuzz.search.laws import Answers
from fuzz.search.rounds import Plan, Task, stop_workers
from fuzz.targets.sampling import can_sample
from fuzz.targets.target import Target

CHECKER = (ROOT / "examples/toy_checker.py").read_text()
FAULTS = {
    "any member of the left will do": ('{"answer": all(', '{"answer": any('),
    "only the first member of the right": ("for part in right.parts)", "for part in right.parts[:1])"),
    "lengths are ignored": (" and len(right.parts) == len(member.parts):", " and right.parts and member.parts:"),
    "only the parent counts": ('accepts(right, Type(supertypes.get(member.name, "Any")), supertypes)',
                               'right.name == supertypes.get(member.name, "Any")'),
    "one fitting element is enough": ("return all(accepts(slot", "return not right.parts or any(accepts(slot"),
}  # fmt: skip


def checker(folder, fault=None):
    old, new = FAULTS[fault] if fault else ("", "")
    assert not fault or CHECKER.count(old) == 1
    path = folder / ("broken.py" if fault else "whole.py")
    path.write_text(CHECKER.replace(old, new).replace("strict=True", "strict=False"))
    return "cmd=" + shlex.join([sys.executable, str(path)])


def batch_findings(target, rounds, baseline=None):
    """Those of the first round that has any."""
    plan = Plan((target,), 100, 1, 5, 1 << 30, 32, baseline=baseline)
    try:
        tasks = (Task("test", plan, {}, target, (), number, 100, (), Counter()) for number in range(rounds))
        return next(filter(None, (Batches(task).run().findings for task in tasks)), [])
    finally:
        stop_workers("test")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(tmp_path, fault):
    found = batch_findings(checker(tmp_path, fault), 40)
    assert found and {finding.kind for finding in found} <= {"wrong-answer", "disagreement"}


def test_the_example_checker_itself_is_right(tmp_path):
    assert batch_findings(checker(tmp_path), 2) == []


def test_a_baseline_lets_through_only_what_is_new(tmp_path, capsys):
    whole, broken = checker(tmp_path), checker(tmp_path, "only the parent counts")
    assert batch_findings(broken, 2, baseline=broken + " again") == []
    report = Report(tmp_path / "out", ())
    [finding, *_] = batch_findings(broken, 40, baseline=whole)
    assert report.add(finding) and finding.versions[0]["state"] == "quick"
    compare = ["compare", str(tmp_path / "out"), "--check", "--target"]
    assert main([*compare, whole, "--target", broken]) == 1 and main([*compare, broken, "--target", whole]) == 0
    assert "broken.py) (was quick in 1 (" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("table", "law"),
    [
        ({"subtype": ["0"]}, "reflexivity"),
        ({"subtype": ["110", "011", "001"]}, "transitivity"),
        ({"subtype": ["111", "110", "001"]}, "congruence"),
        ({"subtype": ["10", "01"], "intersect": ["11", "01"]}, "symmetry"),
        ({"subtype": ["11", "01"], "keeps": ["10", "11"]}, "absorption"),
        ({"subtype": ["10", "01"], "specificity": ["01", "10"]}, "specificity-asymmetry"),
        ({"subtype": ["100", "010", "001"], "specificity": ["010", "001", "100"]}, "specificity-cycle"),
        ({"subtype": ["11?", "011", "001"], "intersect": ["1??", "01?", "???"]}, None),
    ],
)
def test_each_law(table, law):
    assert {name for name, _ in Answers(table).suspects()} == {law} - {None}


def test_a_title_names_the_operation_and_the_shape():
    row = family("Tuple{each(Union{Cat, T$i})} where {each(T$i)}", "NTuple{$n, Any}")
    assert wording.shape(row) == "a tuple of n unions with type variables against a tuple of n types"
    assert wording.in_julia(TOWER).startswith("Box{<:Box{<:Box{<:Cat}}} <: ")


CYCLE = Breach(
    "specificity-cycle",
    tuple(map(templates.parse, ["Tuple{T, T} where T", "Tuple{Any}", "Tuple{T, Cat} where T"])),
    tuple(Assertion("specificity", (n, (n + 1) % 3), True) for n in range(3)),
)


def test_what_the_rules_imply_does_not_fail_our_engines(tmp_path):
    report = Report(tmp_path, ())
    with Target("solver") as solver:
        assert breaches.shows(breaches.asking(solver, 10), CYCLE)
        report.begin(1, [(solver.name, solver.version)])
        finding = breaches.finding_of(CYCLE, solver, True, 1)
    assert report.add(finding) and not report.failures()
    assert load_finding(tmp_path / "findings" / f"{finding.id}.json").breach.claims == CYCLE.claims


def test_a_breach_shows_in_plain_julia(julia, tmp_path):
    report = Report(tmp_path, ())
    with Target(f"julia={julia}") as target:
        assert breaches.shows(breaches.asking(target, 10), CYCLE)
        report.add(breaches.finding_of(CYCLE, target, True, 1))
    assert "breaks specificity-cycle" in run_julia(julia, *tmp_path.glob("findings/*.jl")).stderr


@pytest.mark.skipif(not can_sample(), reason="needs gdb")
def test_the_stack_names_the_cause(julia):
    nest = family("nest(Box{_}, Cat)", "nest(Box{_}, Union{Cat, Dog})")
    with Target(f"julia={julia}") as target:
        flagged = oracles.growth_symptom(nest, growth.climb(target, nest, 1, 32))
        assert oracles.confirmed(target, flagged, 0.3).stack == ("obvious_subtype",)


def test_the_fuzzer_is_a_function_that_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import fuzz, sys\nprint(fuzz.run('solver', budget=4, seed=1, out=sys.argv[1]).queries)")
    printed = run_python(script, tmp_path).stdout
    assert int(printed) == json.loads((tmp_path / "report.json").read_text("utf-8"))["queries"]
    with pytest.raises(UsageError, match="`budget` must be a number"):
        fuzz.run(budget="60s")
