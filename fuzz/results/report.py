"""The output folder of a run: one set of files for each finding, and two that sum them up."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Final

import subtyping
from subtyping import files

from ..queries.shapes import fingerprint
from ..targets.target import JULIA, TIMEOUT
from .findings import Finding, load_finding
from .page import TITLE, page
from .writeups import issue_text, reproducer

FORMAT_VERSION: Final = 1
UNEXPLAINED: Final = "not shown again, or out of time"
BY_THE_RULES: Final = "implied by Julia's rules"
_WAY_OUT: Final = "choose another --out"


class Report:
    def __init__(self, folder: Path, in_corpus: Collection[str]) -> None:
        """Takes up whatever an earlier run left in `folder`. `in_corpus` holds fingerprints."""
        self.folder = folder
        self.findings = {found.id: found for found in map(load_finding, sorted(folder.glob("findings/*.json")))}
        self.resumed = len(self.findings)
        self.rounds = self.families = self.queries = 0
        # These are of this run alone.
        self.compared = 0
        self.differences = Counter[str]()  # by the departure or the finding that explains them
        self.laws: list[str] = []
        self.warnings: list[str] = []
        self.was_interrupted = False
        self._slow_by_design: Collection[str] = ()
        self._in_corpus = in_corpus
        self._seed = 0
        self.targets: list[tuple[str, str]] = []
        # The earlier findings that their target no longer shows, by their IDs.
        self.mended: set[str] = set()
        files.require_ours(folder / "report.json", r'"package_version":', _WAY_OUT)
        files.require_ours(folder / "report.html", re.escape(TITLE), _WAY_OUT)
        if (path := folder / "report.json").exists():
            with files.stored_record(path, "a report of this fuzzer", FORMAT_VERSION) as earlier:
                self.rounds, self.families, self.queries = (int(earlier[n]) for n in ("rounds", "families", "queries"))

    def begin(self, seed: int, targets: list[tuple[str, str]], slow_by_design: Collection[str] = ()) -> None:
        self._seed, self.targets, self._slow_by_design = seed, targets, slow_by_design
        self.save()

    def of(self, target: str, version: str) -> tuple[Finding, ...]:
        standing = [found for found in self.findings.values() if found.id not in self.mended]
        return tuple(found for found in standing if (found.target, found.target_version) == (target, version))

    def add(self, finding: Finding, replace: bool = False) -> bool:
        """False for a duplicate, unless it is to replace the earlier one."""
        others = self.of(finding.target, finding.target_version)
        if not replace and any(finding.id == other.id or finding.fault == other.fault for other in others):
            return False
        self.mended.discard(finding.id)
        stem = self.folder / "findings" / finding.id
        files.make_folder(stem.parent)
        for suffix in () if finding.id in self.findings else (".jl", ".md"):
            files.require_ours(stem.with_suffix(suffix), re.escape(f"({finding.target} "), _WAY_OUT)
        files.write_text(stem.with_suffix(".jl"), reproducer(finding))
        files.write_text(stem.with_suffix(".md"), issue_text(finding))
        files.write_json(stem.with_suffix(".json"), finding.to_record())
        self.findings[finding.id] = finding
        self.save()
        return True

    def account(self, finding: Finding) -> str:
        """A finding's reproducer, and where its files are."""
        lines = "".join(f"    {line}\n" for line in reproducer(finding).splitlines())
        return f"{lines}Written to {self.folder / 'findings' / finding.id}.jl, with a .md to file and a .json to keep."

    def excuse(self, finding: Finding) -> str:
        """Why a finding does not fail the run. Empty if it does."""
        if finding.id in self.mended:
            return "no longer shown"
        if finding.target in self._slow_by_design and finding.kind == TIMEOUT:
            return "slow by design"
        if finding.evidence.get("by_the_rules") and finding.target != JULIA:
            return BY_THE_RULES
        if fingerprint(finding.family) in self._in_corpus:
            return "in the corpus"
        return "" if (finding.target, finding.target_version) in self.targets else "not a target of this run"

    def failures(self) -> list[Finding]:
        """The findings that fail the run."""
        return [finding for finding in self.findings.values() if not self.excuse(finding)]

    def summary(self) -> str:
        targets = ", ".join(f"{name} {version}" for name, version in self.targets)
        return f"{self.families:,} families and {self.queries:,} queries against {targets}, with seed {self._seed}."

    def save(self) -> None:
        findings = list(self.findings.values())
        record = {
            "format_version": FORMAT_VERSION,
            "package_version": subtyping.__version__,
            "seed": self._seed,
            "targets": [{"name": name, "version": version} for name, version in self.targets],
            "rounds": self.rounds,
            "families": self.families,
            "queries": self.queries,
            "laws": self.laws,
            "differences": dict(self.differences),
            "findings": [found.to_record() | {"fails_run": not self.excuse(found)} for found in findings],
        }
        files.make_folder(self.folder)
        files.write_json(self.folder / "report.json", record)
        notes = [(found, f"({self.excuse(found)})" if self.excuse(found) else "") for found in findings]
        files.write_text(self.folder / "report.html", page(self.summary(), notes))
