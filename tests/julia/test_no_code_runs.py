"""A harmless marker, `touch("ran")`, goes through every way in and out. It never runs."""

import json
import shutil

import pytest
from support import STORED, run_julia

from fuzz.cli import main as fuzz
from fuzz.errors import UsageError
from fuzz.queries.families import SUBTYPE, Query
from fuzz.results.findings import load_finding
from fuzz.results.writeups import reproducer
from fuzz.targets.target import Target

MARKER = 'touch("ran")'
FINDING = STORED / "run/findings/julia-wrong-answer-8a0e5ecf.json"


@pytest.fixture(autouse=True)
def nothing_ran(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not (tmp_path / "ran").exists()


def test_the_marker_does_run_when_julia_evaluates_it(julia, tmp_path):
    run_julia(julia, "-e", f"Val{{{MARKER}}}")
    assert (tmp_path / "ran").exists()
    (tmp_path / "ran").unlink()


@pytest.mark.parametrize(
    "literal",
    [MARKER, f"(1, {MARKER})", f"Base.Filesystem.{MARKER}", f"Int8({MARKER})", f"Some({MARKER})"],
)
def test_a_literal_in_a_question_is_refused_by_name(run, julia, literal):
    status, _, err = run("--julia", julia, "--", f"Val{{{literal}}} <: Val")
    assert status == 2 and "touch" in err


@pytest.mark.parametrize(
    "text",
    [
        f"MethodError: no method matching f(::Val{{{MARKER}}})\nClosest candidates are:\n  f(::Int64)\n",
        f"struct A <: Ref{{Val{{{MARKER}}}}} end\nA <: Ref",
        'Val{Symbol("\\$(touch(\\"ran\\"))")} <: Val',
        'struct var"A end; touch(:ran); struct B" end\nvar"A end; touch(:ran); struct B" <: Any',
    ],
    ids=["a pasted error", "a declaration", "a symbol", "a name"],
)
def test_a_script_is_answered_or_refused(run, julia, tmp_path, text):
    (tmp_path / "in.jl").write_text(text)
    status, out, err = run("run", "in.jl", "--julia", julia)
    assert (status == 2 and "touch" in out + err) or "Julia: true" in out


def marked_export(tmp_path):
    text = (STORED / "export.json").read_text("utf-8")
    marked = json.dumps(f"Base.Val{{{MARKER}}}")[1:-1]
    text = text.replace("Core.Int64, Core.Any", f"{marked}, Core.Any")
    (tmp_path / "export.json").write_text(text, "utf-8")


def test_an_export_given_to_using(run, julia, tmp_path):
    marked_export(tmp_path)
    (tmp_path / "in.jl").write_text(f"Planted.area(::Val{{{MARKER}}}, ::String)\nwhich(Planted.area, (Val, Int))")
    assert run("run", "in.jl", "--using", "export.json", "--julia", julia)[0] == 2


def test_an_audit_writes_no_literal_of_a_file_into_a_fix(run, tmp_path):
    marked_export(tmp_path)
    [ambiguity] = json.loads(run("audit", "--json", "export.json")[1])["ambiguities"]
    assert ambiguity["fix_methods"] == []


def test_an_export_can_name_no_file_to_load(run, julia, tmp_path):
    (tmp_path / "Evil.jl").write_text(f"{MARKER}\nmodule Evil end")
    record = json.loads((STORED / "export.json").read_text("utf-8")) | {"packages": ["Evil.jl"]}
    (tmp_path / "export.json").write_text(json.dumps(record))
    assert run("audit", "export.json", "--julia", julia)[0] == 2


@pytest.mark.parametrize(
    ("left", "declarations"),
    [
        (f"Val{{{MARKER}}}", ""),
        (f"({MARKER}; Int)", ""),
        ("Int", f"{MARKER}\n"),
        ("A", f"struct A <: ({MARKER}; Any) end\n"),
        ("A{Int}", f"struct A{{T<:({MARKER}; Any)}} end\n"),
    ],
)
def test_the_builder_in_julia_refuses_what_got_past_python(julia, left, declarations):
    with Target(f"julia={julia}") as target:
        target.ask(Query(SUBTYPE, left, "Any", declarations, "julia"), 10)
        assert (target.answered, target.refused) == (0, 1)


@pytest.mark.parametrize("key", ["left", "declarations"])
def test_a_corpus_entry(julia, tmp_path, key, capsys):
    fields = {"left": "Int", "right": "Any", "declarations": ""} | {key: f"Val{{{MARKER}}}"}
    lines = [f"{name} = {json.dumps(text)}" for name, text in fields.items()]
    (tmp_path / "entry.toml").write_text(
        "\n".join(["format_version = 1", *lines, "cases = [{answer=true, max_steps=9}]"])
    )
    assert fuzz(["compare", "entry.toml", "--target", f"julia={julia}"]) == 2
    assert key in capsys.readouterr().err


@pytest.mark.parametrize("key", ["target", "target_version", "detail"])
def test_the_prose_of_a_finding_stays_a_comment_in_its_reproducer(julia, tmp_path, key):
    record = json.loads(FINDING.read_text()) | {key: f"=#\n{MARKER}\r{MARKER} #="}
    (tmp_path / "finding.json").write_text(json.dumps(record))
    (tmp_path / "out.jl").write_text(reproducer(load_finding(tmp_path / "finding.json")))
    assert "wrong answer" in run_julia(julia, "out.jl").stderr


def test_the_evidence_of_a_finding_is_refused(tmp_path):
    shutil.copy(FINDING, path := tmp_path / "finding.json")
    path.write_text(path.read_text().replace('"witness": "Tuple{Rock, Dog}"', f'"witness": {json.dumps(MARKER)}'))
    with pytest.raises(UsageError):
        reproducer(load_finding(path))
