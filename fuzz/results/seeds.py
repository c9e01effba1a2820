"""What `--mutate` starts from: corpus entries, or a file of a user's own signatures."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import subtyping
from subtyping.files import read_text

from ..errors import UsageError
from ..queries.families import DISPATCH, SUBTYPE, Family, checked, with_building_blocks
from ..queries.from_terms import Templates
from .corpus import entry_files, load_entry


def load_seeds(paths: Iterable[Path]) -> tuple[Family, ...]:
    seeds: list[Family] = []
    for path in entry_files(paths):
        seeds += [load_entry(path).family] if path.suffix == ".toml" else _signatures(path)
    return tuple(with_building_blocks(seed) for seed in seeds if seed.operation != DISPATCH)


def _signatures(path: Path) -> list[Family]:
    """The methods of a Julia source file, or one type or signature a line. Each is paired with itself and the next."""
    text = read_text(path)
    try:
        terms = _line_by_line(path, text)
    except UsageError:
        terms = [query.left for query in subtyping.script_queries(text, methods=True) if _has_template(query.left)]
        if not terms:
            raise
    if not terms:
        raise UsageError(f"{path} holds no signatures")
    templates = Templates(terms, with_functions=False)
    trees = list(map(templates.of, terms))
    pairs = [*zip(trees, trees, strict=True), *itertools.pairwise(trees)]
    return [Family(SUBTYPE, left, right, templates.declarations, "julia") for left, right in pairs]


def _has_template(signature: subtyping.Term) -> bool:
    try:
        return bool(Templates([signature], with_functions=False).of(signature))
    except UsageError:
        return False


def _line_by_line(path: Path, text: str) -> list[subtyping.Term]:
    universe, terms = subtyping.Universe.julia(), []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if line.endswith(" end"):
                universe.declare(checked(line))
            elif line and not line.startswith("#"):
                terms.append(universe.parse(line))
        except subtyping.SubtypingError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    return terms
