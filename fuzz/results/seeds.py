"""What `--mutate` starts from: corpus entries, or a file of a user's own signatures."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Final

import subtyping
from subtyping.files import read_text

from ..errors import UsageError
from ..queries import templates
from ..queries.families import DISPATCH, SUBTYPE, Family, checked, universe_of, with_building_blocks
from .corpus import entry_files, load_entry

_FUNCTION: Final = re.compile(r"typeof\((?:[^()]|\([^()]*\))*\)")


def load_seeds(paths: Iterable[Path]) -> tuple[Family, ...]:
    seeds: list[Family] = []
    for path in entry_files(paths):
        seeds += [load_entry(path).family] if path.suffix == ".toml" else _signatures(path)
    return tuple(with_building_blocks(seed) for seed in seeds if seed.operation != DISPATCH)


def _signatures(path: Path) -> list[Family]:
    """The methods of a Julia source file, or one type or signature a line. Each is paired with itself and the next."""
    text = read_text(path)
    try:
        declarations, texts = _line_by_line(path, text)
    except UsageError:
        terms = [query.left for query in subtyping.script_queries(text, methods=True) if _has_template(query.left)]
        if not terms:
            raise
        declarations, *texts = _for_a_target(*terms)
    trees = [templates.parse(_without_functions(text)) for text in texts]
    if not trees:
        raise UsageError(f"{path} holds no signatures")
    pairs = [*zip(trees, trees, strict=True), *itertools.pairwise(trees)]
    return [Family(SUBTYPE, left, right, declarations, "julia") for left, right in pairs]


def _without_functions(text: str) -> str:
    """The function of a signature need not exist in the target, and plays no part."""
    return _FUNCTION.sub("typeof(identity)", text)


def _has_template(signature: subtyping.Term) -> bool:
    """A template can hold no call, such as that in `MIME{Symbol("text/plain")}`."""
    declarations, text = _for_a_target(signature)
    try:
        checked(declarations)
        templates.parse(text)
    except UsageError:
        return False
    return True


def _line_by_line(path: Path, text: str) -> tuple[str, list[str]]:
    declarations, texts = "", []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if line.endswith(" end"):
                declarations += checked(line)
            elif line and not line.startswith("#"):
                texts.append(str(universe_of("julia", declarations).parse(line)))
        except subtyping.SubtypingError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    return declarations, texts


def _for_a_target(*terms: subtyping.Term) -> list[str]:
    """Their declarations, then each term. A target declares every type in one module, and needs no function."""
    declarations, texts = subtyping.declarations(*terms), map(str, terms)
    types = "".join(line for line in declarations.splitlines(True) if not line.startswith("function"))
    names = sorted(re.findall(r"^(?:struct|abstract type) ([\w.]+\.\w+)", types, re.MULTILINE), key=len, reverse=True)
    prefixed = re.compile("|".join(map(re.escape, names)) or "(?!)")
    return [prefixed.sub(lambda name: name[0].replace(".", "_"), _without_functions(text)) for text in (types, *texts)]
