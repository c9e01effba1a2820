import re

import pytest
from support import ROOT

from fuzz.results import corpus
from fuzz.search.replaying import replay
from fuzz.targets import engines

ENTRIES = corpus.entry_files([ROOT / "corpus"])


@pytest.mark.parametrize("path", ENTRIES, ids=lambda path: path.relative_to(ROOT / "corpus").as_posix())
def test_entry(path):
    entry = corpus.load_entry(path)
    assert entry.source and all(case.max_steps > 50 for case in entry.cases if case.family.operation == "dispatch")
    assert list(replay(entry)) == []


@pytest.mark.parametrize("path", [path for path in ENTRIES if path.parent.name == "causes"], ids=lambda path: path.stem)
def test_the_reference_gives_the_same_answer_at_the_smallest_size(path):
    case = corpus.load_entry(path).cases[0]
    assert engines.run(case.family.at(case.n), reference=True)["answer"] == case.answer


def test_no_bound_leaves_room_for_exponential_growth():
    for path in ENTRIES:
        cases = corpus.load_entry(path).cases
        # The pigeonhole principle is hard for every solver of this kind, so its sizes stay small.
        if len(cases) > 1 and "pigeonhole" not in path.name:
            smaller, larger = cases[-2:]
            assert larger.max_steps <= smaller.max_steps * (larger.n / smaller.n) ** 3.5, path


def test_each_mechanism_names_an_entry_that_exists():
    sources = [path for path in (ROOT / "subtyping").rglob("*") if path.suffix in (".py", ".c")]
    named = [name for path in sources for name in re.findall(r"Corpus: (\S+)", path.read_text("utf-8"))]
    assert len(named) > 25 and [name for name in named if not (ROOT / "corpus" / f"{name}.toml").exists()] == []
