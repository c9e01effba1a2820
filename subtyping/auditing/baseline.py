"""The file of findings that are already known. docs/formats.md describes it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Final

from .. import files
from .findings import SLOW, Audit, Key, stable_text

FORMAT_VERSION: Final = 1


@dataclass(frozen=True)
class Baseline:
    # With each finding, the packages and extensions that define its methods. Empty where the file does not say.
    known: dict[Key, tuple[str, ...]]

    @staticmethod
    def read(path: Path) -> Baseline:
        with files.stored_record(path, "a file that --update-baseline wrote", FORMAT_VERSION) as record:
            return Baseline(
                {
                    (str(entry["check"]), *map(str, entry["about"])): tuple(map(str, entry.get("modules", ())))
                    for entry in record["known"]
                }
            )

    def write(self, path: Path) -> None:
        entries = [{"check": key[0], "about": key[1:], "modules": self.known[key]} for key in sorted(self.known)]
        files.write_json(path, {"format_version": FORMAT_VERSION, "known": entries})

    def updated(self, audit: Audit) -> Baseline:
        """With today's findings. An earlier one goes only if this audit looked for it."""
        unread = {stable_text(method.signature) for method, _ in audit.unread}

        def was_looked_for(key: Key, modules: tuple[str, ...]) -> bool:
            if key[0] not in audit.checks or (key[0] == SLOW and not audit.is_timed_whole) or unread.intersection(key):
                return False
            if not modules:
                return not audit.absent_extensions
            return audit.loaded_modules.issuperset(modules) and not audit.own_modules.isdisjoint(modules)

        kept = {key: modules for key, modules in self.known.items() if not was_looked_for(key, modules)}
        return Baseline(kept | {found.key: found.modules for found in audit.faults})
