"""A sample of method tables, with the answers that Julia 1.12.5 gave."""

import gzip
import json

import pytest
from support import DATA

from subtyping import AmbiguityError, MethodTable, NoMethodError, Universe, is_equivalent

RECORDED = json.loads(gzip.decompress((DATA / "dispatch.json.gz").read_bytes()))
UNIVERSE = Universe.core()
UNIVERSE.declare(RECORDED["declarations"])


@pytest.mark.parametrize("recorded", RECORDED["tables"], ids=lambda table: f"{table['origin']} {table['name']}")
def test_each_call_selects_what_julia_does(recorded):
    table = MethodTable(universe=UNIVERSE)
    for number, signature in enumerate(recorded["signatures"]):
        table.add(signature, number)
    for case in recorded["calls"]:
        if case["method"] in ("ambiguous", "none"):
            with pytest.raises(AmbiguityError if case["method"] == "ambiguous" else NoMethodError):
                table.lookup(case["call"])
            continue
        match = table.lookup(case["call"])
        assert match.method.value == case["method"], case
        for ours, theirs in zip(match.static_parameters, case["static"] or (), strict=bool(case["static"])):
            assert theirs is None or is_equivalent(f"Val{{{ours}}}", f"Val{{{theirs}}}", universe=UNIVERSE), case
    reported = {frozenset([each.first.value, each.second.value]) for each in table.ambiguities()}
    assert reported >= set(map(frozenset, recorded["ambiguous"]))
