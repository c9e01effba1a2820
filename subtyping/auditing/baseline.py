"""The file of findings that are already known. docs/formats.md describes it."""

import json
from typing import Final

from ..errors import InvalidType
from .findings import Audit, Key

FORMAT_VERSION: Final = 1


def known_in(text: str) -> set[Key]:
    try:
        record = json.loads(text)
        if record["format_version"] != FORMAT_VERSION:
            found = record["format_version"]
            raise InvalidType(f"it has format version {found!r}, and this release reads version {FORMAT_VERSION}")
        return {(str(entry["check"]), *map(str, entry["about"])) for entry in record["known"]}
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InvalidType(f"it is not a file that --update-baseline wrote: {problem}") from None


def updated(known: set[Key], audit: Audit) -> set[Key]:
    """What a check that was not made had found stays."""
    return {key for key in known if key[0] not in audit.checks} | {found.key for found in audit.faults}


def to_text(known: set[Key]) -> str:
    entries = [{"check": check, "about": about} for check, *about in sorted(known)]
    return json.dumps({"format_version": FORMAT_VERSION, "known": entries}, indent=1, ensure_ascii=False) + "\n"
