"""Reading and writing files, and the formats that earlier releases stored."""

import json
import os
import pickle
import stat

import pytest
from support import DATA, STORED, run_python

from fuzz.cli import main as fuzz
from subtyping import decode, files, is_subtype
from subtyping.errors import FileError, InvalidType

EXPORT = STORED / "export.json"


def test_a_write_goes_through_a_symlink_and_keeps_the_mode(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    files.write_text(link, "new")
    assert link.is_symlink() and real.read_text() == "new" and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "Full"), FileError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    (path := tmp_path / "kept").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        files.write_text(path, "new")
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["kept"]


def test_a_file_can_be_standard_output():
    result = run_python("-m", "subtyping", "audit", EXPORT, "--sarif", "/dev/stdout")
    assert json.loads(result.stdout)["version"] == "2.1.0"


def test_an_export_replaces_only_an_export(run, julia, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "Planted.json").write_text('{"mine": 1}')
    assert run("export", DATA / "Planted", "--julia", julia)[0] == 2 and path.read_text() == '{"mine": 1}'
    path.write_bytes(EXPORT.read_bytes())
    assert run("export", DATA / "Planted", "--julia", julia)[0] == 0


@pytest.mark.parametrize("name", ["report.html", "report.json"])
def test_a_fuzz_run_replaces_only_its_own_report(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert fuzz(["--budget", "1s", "--out", str(tmp_path)]) == 2 and (tmp_path / name).read_text() == "mine"


def test_sarif_may_not_take_the_name_of_the_baseline(run, tmp_path):
    known = tmp_path / "known.json"
    status, _, err = run(
        "audit", EXPORT, "--baseline", known, "--update-baseline", "--sarif", f"{tmp_path}/./known.json"
    )
    assert status == 2 and "would overwrite" in err and not known.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_a_short_paste_with_colour_codes_decodes(encoding):
    assert decode("\x1b[91mÉté\x1b[0m <: Any\r\n".encode(encoding)) == "Été <: Any\n"


def test_no_installed_detector_is_ever_asked(monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda _: pytest.fail("a detector was asked"))
    with pytest.raises(InvalidType, match="save it as UTF-8"):
        decode(b"\x81\x8d\xff")


def test_a_stored_universe_opens():
    zoo = pickle.loads((STORED / "universe.pickle").read_bytes())
    assert is_subtype("Pets{Cat}", "AbstractVector{<:Animal}", universe=zoo) and "Cage" in zoo.declared()


def test_a_stored_method_table_opens():
    table = pickle.loads((STORED / "table.pickle").read_bytes())
    assert {method.value for method in table} == {"any animal", "a cage", "a byte", "purr"}


def test_a_stored_baseline_still_passes_its_findings(run, julia):
    arguments = DATA / "Faulty", "--skip", "parameters,slow", "--julia", julia
    assert run("audit", *arguments, "--baseline", STORED / "baseline.json")[0] == 0
