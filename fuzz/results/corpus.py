"""The regression corpus: one TOML file for each entry. docs/formats.md describes it."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Final

import subtyping

from ..errors import UsageError
from ..queries.families import DISPATCH, INTERSECT, Family, Query
from ..targets import engines
from .findings import Finding
from .storage import check_version, read_text, write_atomically

FORMAT_VERSION: Final = 1
_KEYS: Final = {"format_version", "source", "note", "cases", "n", "answer", "max_steps"} | {
    item.name for item in fields(Family)
}
_SIZES: Final = (4, 8, 16, 32, 64)
# A bound leaves room for small changes to the solver, and none for a change in its growth.
_HEADROOM: Final = 2
_SLACK: Final = 50


@dataclass(frozen=True)
class Case:
    n: int
    answer: bool  # for an intersection: whether it is not empty
    max_steps: int
    family: Family  # the entry's, unless the case spells out its own sides


@dataclass(frozen=True)
class Entry:
    path: Path
    source: str
    family: Family
    cases: tuple[Case, ...]


def entry_files(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        files = sorted(path.rglob("*.toml")) if path.is_dir() else [path]
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        found += files
    return found


def load_entry(path: Path) -> Entry:
    if path.suffix == ".json":
        raise UsageError(f"{path} is not a corpus entry; `python -m fuzz keep` makes one from a finding")
    try:
        record = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    check_version(record, path, FORMAT_VERSION)
    try:
        rows = record.get("cases")
        if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
            raise UsageError("`cases` must list at least one case")
        cases = tuple(_case(record, row) for row in rows)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return Entry(path, str(record.get("source", "")), cases[-1].family, cases)


def _case(record: Mapping[str, Any], row: Mapping[str, Any]) -> Case:
    n, answer, max_steps = row.get("n", 1), row.get("answer"), row.get("max_steps")
    if type(answer) is not bool or type(max_steps) is not int or type(n) is not int or not 0 < n <= 100_000:
        raise UsageError("each case needs `answer` (true or false), `max_steps` (a number) and, in a family, `n`")
    if strays := (record.keys() | row.keys()) - _KEYS:
        raise UsageError(f"unknown key `{min(strays)}`; the keys are {', '.join(sorted(_KEYS))}")
    family = Family.from_record({**record, **row})
    if family.is_sized and "n" not in row:
        raise UsageError("this is a family, so each case needs its size `n`")
    return Case(n, answer, max_steps, family)


def replay(entry: Entry) -> Iterator[str]:
    """Runs an entry on the solver, and says what is wrong with each case that fails."""
    for case in entry.cases:
        place = f"at n={case.n}: " if len(entry.cases) > 1 else ""
        try:
            reply = engines.run(case.family.at(case.n))
        except subtyping.Undecided as error:
            yield f"{place}{error}"
            continue
        except subtyping.SubtypingError as error:
            raise UsageError(f"{entry.path}: {place}{error}") from None
        if reply["answer"] != case.answer:
            yield f"{place}the answer is {json.dumps(reply['answer'])}, and should be {json.dumps(case.answer)}"
        if reply.get("keeps_witness") is False:
            yield f"{place}the intersection loses the witness"
        if reply.get("steps", 0) > case.max_steps:
            yield f"{place}{reply['steps']:,} steps, and the bound is {case.max_steps:,}"


def measured_case(query: Query, n: int) -> dict[str, Any]:
    """A case with the solver's answer, and a bound from its steps."""
    reply = engines.run(query)
    return {"n": n, "answer": reply["answer"], "max_steps": _HEADROOM * reply.get("steps", 0) + _SLACK}


def keep(finding: Finding, folder: Path, name: str | None = None) -> Path:
    """Writes a finding as an entry."""
    path = folder / f"{name or finding.id}.toml"
    if path.exists():
        raise UsageError(f"{path} exists already; choose another --name")
    family, cases = finding.family, []
    for n in _SIZES if family.is_sized else (1,):
        try:
            cases.append(measured_case(family.at(n), n))
        except subtyping.Undecided:
            # The solver fails here too. The entry holds it to the last answer, and to cubic growth.
            if not cases:
                raise UsageError(
                    "the solver cannot decide this finding, so its answer must be written by hand"
                ) from None
            cases.append({**cases[-1], "n": n, "max_steps": 8 * cases[-1]["max_steps"]})
    if finding.kind == "wrong-answer":
        cases[0]["answer"] = family.operation in (INTERSECT, DISPATCH) or not finding.evidence["answer"]
    source = f"Found by `python -m fuzz` {finding.package_version} with seed {finding.seed}: {finding.headline}."
    write_entry(path, source, finding.measurement.partition("; the solver")[0], family, cases)
    return path


def write_entry(path: Path, source: str, note: str, family: Family, cases: list[dict[str, Any]]) -> None:
    def value(item: object) -> str:
        return json.dumps(item, ensure_ascii=False)

    lines = [f"format_version = {FORMAT_VERSION}", f"source = {value(source)}"] + [f"note = {value(note)}"] * bool(note)
    for name, text in family.to_record().items():
        lines.append(f"{name} = '''\n{text}'''" if name == "declarations" else f"{name} = {value(text)}")
    rows = [", ".join(f"{k} = {value(v)}" for k, v in case.items() if k != "n" or len(cases) > 1) for case in cases]
    write_atomically(path, "\n".join([*lines, "cases = [", *[f"  {{ {row} }}," for row in rows], "]\n"]))
