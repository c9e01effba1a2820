"""What `--mutate` starts from: corpus entries, or a file of a user's own signatures."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import subtyping

from ..errors import UsageError
from ..queries import templates
from ..queries.families import DISPATCH, SUBTYPE, Family, checked, universe_of, with_building_blocks
from .corpus import entry_files, load_entry
from .storage import read_text


def load_seeds(paths: Iterable[Path]) -> tuple[Family, ...]:
    seeds: list[Family] = []
    for path in entry_files(paths):
        seeds += [load_entry(path).family] if path.suffix == ".toml" else _signatures(path)
    return tuple(with_building_blocks(seed) for seed in seeds if seed.operation != DISPATCH)


def _signatures(path: Path) -> list[Family]:
    """One declaration, type or method signature a line. Each is paired with itself and with the next."""
    declarations, trees = "", []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        try:
            if line.endswith(" end"):
                declarations += checked(line)
            elif line and not line.startswith("#"):
                term = universe_of("julia", declarations).parse(line)
                # The function of a signature need not exist in the target, and plays no part.
                trees.append(templates.rewrite(templates.parse(str(term)), _without_function))
        except subtyping.SubtypingError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not trees:
        raise UsageError(f"{path} holds no signatures")
    pairs = [*zip(trees, trees, strict=True), *itertools.pairwise(trees)]
    return [Family(SUBTYPE, left, right, declarations, "julia") for left, right in pairs]


def _without_function(tree: templates.Node) -> templates.Node:
    return templates.Node("typeof(identity)") if tree.head.startswith("typeof(") else tree
