"""The regression corpus: one TOML file for each entry. docs/formats.md describes it."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Final

from subtyping import files

from ..errors import UsageError
from ..queries.families import Family

FORMAT_VERSION: Final = 1
_KEYS: Final = {"format_version", "source", "note", "cases", "n", "answer", "max_steps"} | {
    item.name for item in fields(Family)
}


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
        inside = sorted(path.rglob("*.toml")) if path.is_dir() else [path]
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        found += inside
    return found


def load_entry(path: Path) -> Entry:
    if path.suffix == ".json":
        raise UsageError(f"{path} is not a corpus entry; `python -m fuzz keep` makes one from a finding")
    with files.stored_record(path, "a corpus entry in TOML", FORMAT_VERSION, tomllib.loads) as record:
        return _entry(path, record)


def _entry(path: Path, record: Mapping[str, Any]) -> Entry:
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


def write_entry(path: Path, source: str, note: str, family: Family, cases: list[dict[str, Any]]) -> None:
    def value(item: object) -> str:
        return json.dumps(item, ensure_ascii=False)

    lines = [f"format_version = {FORMAT_VERSION}", f"source = {value(source)}"] + (
        [f"note = {value(note)}"] if note else []
    )
    for name, text in family.to_record().items():
        lines.append(f"{name} = '''\n{text}'''" if name == "declarations" else f"{name} = {value(text)}")
    rows = [", ".join(f"{k} = {value(v)}" for k, v in case.items() if k != "n" or len(cases) > 1) for case in cases]
    files.make_folder(path.parent)
    files.write_text(path, "\n".join([*lines, "cases = [", *[f"  {{ {row} }}," for row in rows], "]\n"]))
