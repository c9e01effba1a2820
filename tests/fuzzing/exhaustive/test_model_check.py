"""The check passes, and it can fail: each fault here is planted in a copy of the packages."""

import shutil

import pytest
from support import ENVIRONMENT, ROOT, run_python

from fuzz.exhaustive.checking import DECIDED_IN_C, MET_IN_C
from fuzz.exhaustive.running import check
from fuzz.queries.alphabets import ALPHABETS
from subtyping import native

built = pytest.mark.skipif(not native.IS_IN_USE, reason="the native path is not in use")


def test_it_passes_and_the_c_decides_most_pairs():
    tally = check(list(ALPHABETS), 50)
    assert {kind: tally.cases[kind] for kind in tally.faults} == {}
    assert tally.counts["pairs"] == 50 * 50 * len(ALPHABETS)
    if native.IS_IN_USE:
        assert tally.counts[DECIDED_IN_C] > 0.95 * tally.counts["pairs"]
        assert tally.counts[MET_IN_C] > 0.7 * tally.counts["pairs"]


def test_julia_builds_the_results_and_its_differences_have_names(julia):
    tally = check(["types-of-unions"], 120, julia)
    assert not tally.faults
    assert any(kind.startswith("departures") for kind in tally.counts)
    assert all(
        tally.counts[f"put to Julia: {kind}"] for kind in ("subtype", "specificity", "select", "static parameters")
    )


def planted(name, path, old, new, alphabet, symptom, marks=()):
    return pytest.param(path, old, new, alphabet, symptom, id=name, marks=marks)


@pytest.mark.parametrize(
    ("path", "old", "new", "alphabet", "symptom"),
    [
        planted(
            "the C forgets the diagonal rule",
            *("native/matcher.c", "if (slot->count > 1 && may_be_diagonal(slot)", "if (0 && may_be_diagonal(slot)"),
            *("diagonal", "the C and the solver differ", built),
        ),
        planted(
            "the C drops a bound from an intersection",
            *("native/writing.c", "cell->count ? written(pass, cell->uppers[0], around) : terms.any", "terms.any"),
            *("lower-bounds", "the C and Python intersect differently", built),
        ),
        planted(
            "the solver takes parameters for covariant",
            *("solver/closed.py", "not self.equal(first, second)", "not self.holds(first, second)"),
            *("lower-bounds", "the solver and the reference differ"),
        ),
        planted(
            "the intersection forgets the Varargs",
            *("intersection/intersector.py", "if left.tail and right.tail else None", "if False else None"),
            *("diagonal", "an intersection loses a value"),
        ),
        planted(
            "every intersection is called exact",
            *(
                "intersection/intersector.py",
                "return all(self.holds(result, side)",
                "return True or all(self.holds(result, side)",
            ),
            *("kinds", "an exact intersection has another value"),
        ),
    ],
)
def test_it_fails_for_a_planted_fault(tmp_path, path, old, new, alphabet, symptom):
    for package in "subtyping", "fuzz":
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    source = tmp_path / "subtyping" / path
    assert source.read_text("utf-8").count(old) == 1
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    environment = ENVIRONMENT | {"PYTHONPATH": str(tmp_path), "CFLAGS": "-O0"}
    if source.suffix == ".c":
        shutil.copy(ROOT / "setup.py", tmp_path)
        build = "setup.py", "--quiet", "build_ext", "--inplace", "--force"
        (tmp_path / "setup.cfg").write_text("[options]\npackages = subtyping\n")
        assert run_python(*build, cwd=tmp_path, env=environment).returncode == 0
    result = run_python("-m", "fuzz", "check", "--alphabet", alphabet, "--types", 90, cwd=tmp_path, env=environment)
    assert result.returncode == 1 and f"FAULT: {symptom}" in result.stdout
