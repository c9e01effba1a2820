"""What a run shows: a line for each finding, a live status, and a summary."""

import itertools
import shutil
import sys
import textwrap
import time
from collections import Counter
from typing import Final

from subtyping.terminal import tell

from .results import catalogue
from .results.findings import Finding
from .results.report import BY_THE_RULES, Report
from .results.writeups import in_julia, versions_of
from .targets.target import JULIA

# Without a terminal the status cannot be redrawn, so it is printed this seldom.
_LOG_SECONDS: Final = 10


class Progress:
    def __init__(self, report: Report, started: float, budget: float) -> None:
        self._report, self._started, self._budget = report, started, budget
        self._live = sys.stderr.isatty()
        self._logged, self._warned = started, 0

    def __call__(self, finding: Finding | None) -> None:
        now, report = time.monotonic(), self._report
        status = f"[{now - self._started:4.0f}/{self._budget:g} s]"
        self._warn()
        if finding is not None and report.excuse(finding) != BY_THE_RULES:
            self.clear()
            tell(f"{status} {finding.target} {finding.target_version}: {finding.title}")
        elif self._live or now - self._logged >= max(_LOG_SECONDS, self._budget / 30):
            self._logged = now
            status += f" {report.families:,} families, {report.queries:,} queries, {len(report.findings)} findings"
            tell(f"\r\x1b[K{status}" if self._live else status, end="" if self._live else "\n")

    def _warn(self) -> None:
        for warning in self._report.warnings[self._warned :]:
            self.clear()
            tell(f"warning: {warning}")
            self._warned += 1

    def finish(self) -> None:
        self._warn()
        self.clear()

    def clear(self) -> None:
        if self._live:
            tell("\r\x1b[K", end="")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _causes(findings: list[Finding]) -> str:
    slow = [finding for finding in findings if finding.kind in ("timeout", "crash")]
    causes, laws = {found.group for found in slow}, {found.law for found in findings if found.law}
    text = (
        f"{_count(len(causes), 'cause')} of {_count(len(slow), 'blow-up')}, and breaches of {_count(len(laws), 'law')}."
    )
    if guessed := [found for found in slow if found.target == JULIA and found.kind == "timeout" and not found.stack]:
        text += f" For {len(guessed)} it is a guess from the shape: sampling Julia's stack needs gdb."
    return text


def _heading(finding: Finding) -> str:
    if finding.known is None:
        return f"New. {finding.group}"
    cause = catalogue.causes()[finding.known]
    return "\n".join([f"Known in Julia as {cause.name}: {cause.summary}", *cause.reports])


def _print_findings(report: Report) -> None:
    """The new ones lead, and within each half the blow-ups."""
    implied = [found for found in report.findings.values() if report.excuse(found) == BY_THE_RULES]
    findings = [found for found in report.findings.values() if found not in implied]
    findings.sort(key=lambda found: (bool(found.known), found.kind not in ("timeout", "crash"), _heading(found)))
    print(f"\n{_causes(findings)}")
    for name, group in itertools.groupby(findings, _heading):
        print(f"\n{name}")
        for finding in group:
            excuse = report.excuse(finding)
            print(f"  {finding.id}: {finding.headline}{f', {excuse}' if excuse else ''}")
            versions = ["; ".join(versions_of(finding))] if finding.versions else []
            print(textwrap.indent("\n".join([in_julia(finding), finding.measurement, *versions]), "    "))
    if implied:
        laws = ", ".join(sorted({str(found.law) for found in implied}))
        print(f"\nJulia's own rules break {laws}, and we follow them: {_count(len(implied), 'case')} in the report.")


def print_summary(report: Report) -> None:
    _print_findings(report)
    print(f"\n{'Interrupted after ' if report.was_interrupted else ''}{report.summary()}")
    if report.compared:
        agreed = report.compared - report.differences.total()
        print(f"A second engine agreed on {agreed:,} of {report.compared:,} subtype queries.")
        if report.differences:
            print(f"The rest: {'; '.join(f'{count:,} {name}' for name, count in report.differences.most_common())}.")
        print(f"Laws checked: {', '.join(report.laws)}.")
    excuses, failures = Counter(filter(None, map(report.excuse, report.findings.values()))), report.failures()
    counts = "; ".join(f"{count} {excuse}" for excuse, count in excuses.items())
    print(f"Findings that fail the run: {len(failures) or 'none'}." + (f" Others: {counts}." if counts else ""))
    print(f"Report: {report.folder / 'report.html'}")
    if failures:
        print(f"To add one to the corpus: python -m fuzz keep {report.folder / 'findings' / failures[0].id}.json")
    if all(name != JULIA for name, _ in report.targets):
        if shutil.which("julia"):
            print("Julia is on PATH: add `--target julia` to hunt in Julia itself.")
        else:
            print("To hunt in Julia itself, install it, or name one with `--target julia=PATH`.")
