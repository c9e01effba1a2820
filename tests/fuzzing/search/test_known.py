"""Overflows, the catalogue, and one finding for one fault."""

import random
import subprocess

import pytest
from fuzzing_support import TOWER, family
from support import ROOT, run_julia, run_python, shell_script

from fuzz.queries import templates
from fuzz.queries.families import DECLARATIONS, INTERSECT, SUBTYPE, parsed
from fuzz.queries.laws import Assertion, Breach
from fuzz.results import catalogue
from fuzz.results.findings import Finding
from fuzz.results.report import Report
from fuzz.results.writeups import issue_text, line_to_test
from fuzz.search import sweeps
from fuzz.search.reducing import Reducer
from fuzz.targets.sweeping import sweep
from fuzz.targets.target import CRASH, Target

DEADLY = ["Tuple{T, Tuple{T}, T} where T", "Tuple{Tuple{T}, T, T} where T", "Tuple{Cat}"]


def test_an_overflow_costs_only_its_pair_and_has_its_cycle(julia):
    with Target("julia") as target:
        results = list(sweep(target, INTERSECT, DEADLY, DECLARATIONS, 5))
    assert "".join(result if isinstance(result, str) else "X" for result in results) == "1X0X10001"
    [stack] = {result.stack for result in results if not isinstance(result, str)}
    finding = Finding("julia", "1.12.5", CRASH, family(*DEADLY[:2], INTERSECT), 1, "", 0, "", stack=list(stack))
    assert "intersect_var" in stack and finding.to_record()["known"] == "circular-variable"


def test_rows_are_types_and_take_up_the_parts_of_what_failed():
    parts = sweeps.parts_of(family(*DEADLY[:2]))
    rows = sweeps.rows(random.Random(1), parts)
    assert parts == ["T", "Tuple{T}"] and any("Tuple{T}," in row for row in rows)
    assert sum(parsed(row) is not None for row in rows) > len(rows) / 2 > 50


def test_the_slow_operation_is_named(julia):
    with Target("julia") as target:
        reducer = Reducer(target, 1, 32)
        symptom = reducer.examine(family(str(TOWER.left), str(TOWER.right), INTERSECT))[0]
        assert reducer.smallest(symptom, 0)[0].family.operation == SUBTYPE


def test_two_laws_that_one_mechanism_breaks_are_one_finding(tmp_path):
    texts = "Tuple{Cat, Any}", "Tuple{Cat, T} where T>:Cat", "Tuple{T, T} where T"
    types, report, added = tuple(map(templates.parse, texts)), Report(tmp_path, ()), []
    for law, operation in ("transitivity", "subtype"), ("congruence", "subtype"), ("congruence", "specificity"):
        breach = Breach(law, types, (Assertion(SUBTYPE, (0, 1), 1), Assertion(operation, (1, 2), 1)))
        question = breach.question(breach.claims[-1])
        added.append(
            report.add(Finding("julia", "1", "wrong-answer", question, 1, "", 0, "", evidence=breach.evidence, law=law))
        )
    assert added == [True, False, True]  # `<:` is transitive on these types, so the last is a fault of specificity


def test_disputed_answers_that_rest_on_one_mechanism_are_one_finding(tmp_path):
    report = Report(tmp_path, ())
    findings = [
        Finding("julia", "1", "disagreement", family(f"{left} where {{T, S<:T}}", right), 1, "", 0, "")
        for left, right in [
            ("Tuple{S, T, T}", "Tuple{T, T, Vararg{Any}} where T"),
            ("Tuple{S, T, Tuple{T}}", "Tuple{T, T, Any} where T"),
        ]
    ]
    assert list(map(report.add, findings)) == [True, False] and findings[0].known == "linked-variables"


def test_a_write_up_has_what_a_maintainer_needs():
    hot = [{"function": "subtype", "share": 0.4, "file": "subtype.c", "line": 7}]
    extras = {"solver": {"answer": True, "seconds": None}, "hot": hot, "versioninfo": "Julia Version 1.12.5"}
    finding = Finding("julia", "1.12.5", "timeout", TOWER, 30, "", 0, "", **extras)
    assert line_to_test(finding) == "@test A <: B"
    assert all(part in issue_text(finding) for part in (" 40%  subtype at subtype.c:7", "Julia Version", "## Known"))


def test_compare_serves_git_bisect(tmp_path):
    def status(target):
        return run_python(
            "-m", "fuzz", "compare", ROOT / "corpus/founding-query.toml", "--check", "--target", target
        ).returncode

    broken = shell_script(tmp_path / "julia", "exit 1")
    assert [status("solver"), status(f"julia={broken}"), status(f"julia={tmp_path}/none")] == [0, 125, 125]


@pytest.mark.parametrize("cause", catalogue.causes().values(), ids=lambda cause: cause.name)
def test_each_known_cause_shows_in_plain_julia(julia, cause):
    if cause.kind == "timeout":
        with pytest.raises(subprocess.TimeoutExpired):
            run_julia(julia, "-e", cause.reproducer, timeout=1.5)
    else:
        errors = run_julia(julia, "-e", cause.reproducer).stderr
        assert ("StackOverflowError" if cause.kind == "crash" else "answer") in errors
