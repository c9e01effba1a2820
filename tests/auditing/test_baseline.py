"""`--update-baseline` drops only what the audit looked for."""

import json

import pytest
from support import STORED


@pytest.fixture
def update(run, tmp_path):
    """The number of known findings after an audit of the stored export, with this edit."""

    def update(edit):
        edit(record := json.loads((STORED / "export.json").read_text("utf-8")))
        (tmp_path / "export.json").write_text(json.dumps(record))
        run("audit", tmp_path / "export.json", "--baseline", tmp_path / "known.json", "--update-baseline")
        return len(json.loads((tmp_path / "known.json").read_text())["known"])

    return update


def test_a_finding_that_is_mended_goes(update):
    assert update(lambda record: None) == 2
    assert update(lambda record: record["methods"].pop(0)) == 1


def test_a_finding_of_an_extension_that_did_not_load_stays(update):
    def without_extension(record):
        record["methods"].pop(0)
        record["extensions_not_loaded"] = ["PlantedExt"]

    assert update(lambda record: record["methods"][0].update(module="PlantedExt")) == 2
    assert update(without_extension) == 2


def test_a_finding_of_a_method_that_was_not_read_stays(update):
    assert update(lambda record: None) == 2
    assert update(lambda record: record["declarations"].__setitem__(6, "abstract type Planted.first_of{T} end")) == 2


def test_an_audit_that_could_check_nothing_is_no_pass(run):
    status, _, err = run("audit", STORED / "export.json", "--only", "slow")
    assert status == 2 and "nothing was checked" in err
