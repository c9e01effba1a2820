"""Targets, and the oracles that judge them."""

import shlex
import subprocess
import sys

import pytest
from fuzzing_support import (
    TOWER,
    family,
    faulty,
    importable_in_workers,  # noqa: F401
)
from support import ROOT, run_julia

from fuzz.errors import UsageError
from fuzz.results import corpus
from fuzz.results.findings import Finding
from fuzz.results.page import page
from fuzz.results.writeups import reproducer
from fuzz.search import compare, growth, oracles
from fuzz.targets.target import ANSWERED, CRASH, TIMEOUT, Target


def finding_of(target, symptom):
    fields = {"seed": 1, "package_version": "0", "evidence": symptom.evidence}
    return Finding(target.name, target.version, symptom.kind, symptom.family, symptom.size, symptom.detail, **fields)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [("hang", TIMEOUT, "no answer"), ("crash", CRASH, "out of cheese"), ("garbage", CRASH, "not a JSON object")],
)
def test_a_failed_worker_is_replaced(fault, status, words):
    with Target(faulty(fault)) as target:
        reply = target.ask(TOWER.at(20), 0.3)
        assert reply.status == status and words in reply.message
        assert target.ask(TOWER.at(2), 10).answer is True


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap reads /proc")
def test_the_memory_cap():
    with Target(faulty("memory"), memory_cap=100 << 20) as target:
        assert "memory cap" in target.ask(TOWER.at(20), 30).message


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("julia=nowhere", "no such program"),
        ("cmd=nowhere", "did not start"),
        ("cmd=" + shlex.join([sys.executable, "-c", "print('{}')"]), "must first write"),
        ("prolog", "unknown target"),
    ],
)
def test_a_broken_target_gets_a_clear_error(spec, words):
    with pytest.raises(UsageError, match=words):
        Target(spec).start()


@pytest.mark.parametrize(
    ("fault", "right", "kind", "evidence"),
    [
        ("yes-to-unions", "Tuple{Cat}", "wrong-answer", {"answer": True, "witness": "Tuple{Dog}"}),
        ("no-to-unions", "Tuple{Animal}", "wrong-answer", {"answer": False, "members": ["Tuple{Cat}", "Tuple{Dog}"]}),
        ("no", "Tuple{Animal}", "disagreement", {"answer": False}),
    ],
)
def test_a_target_is_blamed_only_on_its_own_evidence(fault, right, kind, evidence):
    with Target(faulty(fault)) as target:
        symptom = oracles.answer_symptom(target, family("Tuple{Union{Cat, Dog}}", right), 10)
    assert (symptom.kind, symptom.evidence) == (kind, evidence)


def test_steep_growth_without_a_real_timeout_is_no_finding():
    noisy = growth.Climb(points=[(4, 0.001), (6, 0.1)], size=6, steep=True)
    with Target("solver") as target:
        assert oracles.confirmed(target, oracles.growth_symptom(TOWER, noisy), 10) is None


def test_a_target_s_words_stay_text_in_reports():
    hostile = '<script>"\nexit(7)'
    finding = Finding(hostile, hostile, CRASH, TOWER, 3, hostile, 1, "0")
    assert "<script>" not in page(hostile, [(finding, hostile)]) and "/" not in finding.id
    assert all(line.startswith("#") for line in reproducer(finding).splitlines() if "exit(7)" in line)


def test_compare_names_the_version_of_each_change():
    states = {"1.10.4": "quick", "1.1.1": "slow", "1.12.5": "slow", "1.6.5": "quick"}
    verdicts = [compare.Verdict("julia", version, state, "") for version, state in states.items()]
    assert compare.changes(verdicts) == [
        "fixed in julia 1.6.5 (was slow in 1.1.1)",
        "regressed in julia 1.12.5 (was quick in 1.10.4)",
    ]


def test_julia_hangs_on_a_tower_of_bounds_and_so_does_its_reproducer(julia, tmp_path):
    with Target(f"julia={julia}") as target:
        flagged = oracles.growth_symptom(TOWER, growth.climb(target, TOWER, 1, 32))
        symptom = oracles.confirmed(target, flagged, 1)
        assert symptom.kind == TIMEOUT and target.ask(TOWER.at(2), 10).status == ANSWERED
    (tmp_path / "hang.jl").write_text(reproducer(finding_of(target, symptom)))
    with pytest.raises(subprocess.TimeoutExpired):
        run_julia(julia, tmp_path / "hang.jl", timeout=3)
    (tmp_path / "small.jl").write_text((tmp_path / "hang.jl").read_text().replace(f"\nn = {symptom.size}", "\nn = 2"))
    assert "seconds" in run_julia(julia, tmp_path / "small.jl").stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("corpus/julia-mistakes/*.toml")), ids=lambda path: path.stem)
def test_julia_confirms_its_own_mistake(julia, tmp_path, path):
    with Target(f"julia={julia}") as target:
        symptom = oracles.answer_symptom(target, corpus.load_entry(path).family, 10)
    assert symptom.kind == "wrong-answer"
    (tmp_path / "wrong.jl").write_text(reproducer(finding_of(target, symptom)))
    assert "wrong answer" in run_julia(julia, tmp_path / "wrong.jl").stderr
