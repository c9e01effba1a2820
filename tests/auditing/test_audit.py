"""`subtyping audit`, on a package with each fault planted."""

import json
import re

import pytest
from support import ROOT, run_julia, run_python

from subtyping.growth import is_exponential

FAULTY = ROOT / "tests/data/Faulty"
EXPORT = ROOT / "tests/data/format-1/export.json"


def audit(*arguments, **options):
    result = run_python("-m", "subtyping", "audit", "--json", *arguments, **options)
    return result.returncode, json.loads(result.stdout)


def name(place):
    return re.search(r"typeof\((?:\w+\.)?(\w+)", place["signature"])[1]


@pytest.fixture(scope="module")
def report(julia):
    status, found = audit(FAULTY, "--julia", julia)
    assert status == 1 and found["unread"] == []
    return found


def test_only_real_ambiguities_are_reported(report):
    found = {name(each["first"]): each for each in report["ambiguities"]}
    assert found.keys() == {"plus", "three", "ranks", "stamp", "floating"}
    assert all(each["confirmed"] for each in found.values())
    assert [function for function, each in found.items() if each["missed_by_test"]] == ["plus"]
    assert "Vector{Int64}" in found["ranks"]["example"]
    assert len({each["group"] for each in report["ambiguities"]}) == 6 < len(report["ambiguities"])


def test_pasting_the_fixes_clears_the_report(report, julia, tmp_path):
    source = (FAULTY / "src/Faulty.jl").read_text().removesuffix("end\n")
    fixes = dict.fromkeys(line for each in report["ambiguities"] for line in each["fix_methods"] if "Date" not in line)
    (tmp_path / "Faulty.jl").write_text(source + "\n".join([*fixes, "end"]))
    assert audit(tmp_path / "Faulty.jl", "--only", "ambiguities", "--julia", julia)[0] == 0
    code = "using Test; print(length(detect_ambiguities(include(ARGS[1]))))"
    assert run_julia(julia, "-e", code, tmp_path / "Faulty.jl").stdout == "0"


def test_piracy_and_calls_that_will_hang(report):
    [pirate] = report["piracy"]
    assert pirate["signature"] == "Tuple{typeof(length), Symbol, Symbol}"
    assert sorted(map(name, report["slow_calls"])) == ["fill_row", "settle"]


@pytest.mark.parametrize(("seconds", "is_steep"), [(lambda n: 2.0**n, True), (lambda n: n**3, False), (abs, False)])
def test_growth_is_judged_and_not_the_clock(seconds, is_steep):
    for sizes in (2, 4, 6, 8, 10), (20, 22, 24):
        assert is_exponential([(n, seconds(n)) for n in sizes]) is is_steep


def test_a_baseline_passes_what_is_known_wherever_its_lines_move(tmp_path):
    known, moved = tmp_path / "known.json", tmp_path / "moved.json"
    assert audit(EXPORT, "--baseline", known)[0] == 2
    assert audit(EXPORT, "--baseline", known, "--update-baseline", "--only", "ambiguities")[0] == 0
    assert audit(EXPORT, "--baseline", known)[0] == 1
    assert audit(EXPORT, "--baseline", known, "--update-baseline", "--skip", "ambiguities")[0] == 0
    moved.write_text(EXPORT.read_text("utf-8").replace('"line": ', '"line": 1'), "utf-8")
    status, found = audit(moved, "--baseline", known)
    assert status == 0 and found["ambiguities"][0]["known"]
    moved.write_text(EXPORT.read_text("utf-8").replace("Core.Int64, Core.Any", "Core.Bool, Core.Any"), "utf-8")
    assert audit(moved, "--baseline", known)[0] == 1


def test_sarif_names_each_place(tmp_path):
    inside = re.sub(r'"file": "[^"]*Planted.jl"', '"file": "src/Planted.jl"', EXPORT.read_text("utf-8"))
    (tmp_path / "export.json").write_text(inside, "utf-8")
    audit("export.json", "--sarif", "out.sarif", cwd=tmp_path)
    [run] = json.loads((tmp_path / "out.sarif").read_text())["runs"]
    places = [(r["ruleId"], r["locations"][0]["physicalLocation"]["region"]["startLine"]) for r in run["results"]]
    assert places == [("ambiguities", 3), ("parameters", 6)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--only", "spelling"], "among the checks"), (["--update-baseline"], "needs --baseline"),
     (["--project", "nowhere"], "no such folder")],
)  # fmt: skip
def test_bad_options(julia, arguments, words):
    result = run_python("-m", "subtyping", "audit", FAULTY, *arguments)
    assert result.returncode == 2 and words in result.stderr


def test_a_users_names_and_folders_hide_nothing_of_ours(julia, tmp_path):
    (tmp_path / "julia").mkdir()
    (tmp_path / "Scope.jl").write_text('println("done"); record() = 1\nmodule Scope\nf(x) = 1\nend\n')
    status, found = audit("Scope.jl", "--julia", "julia", "--skip", "slow", cwd=tmp_path)
    assert (status, found["packages"]) == (0, ["Scope"])
