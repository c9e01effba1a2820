"""What a run shows: a line for each finding, a live status, and a summary."""

import sys
import time
from collections import Counter
from typing import Final

from .results.findings import Finding
from .results.report import Report

# Without a terminal the status cannot be redrawn, so it is printed this seldom.
_LOG_SECONDS: Final = 10


class Progress:
    def __init__(self, report: Report, started: float, budget: float) -> None:
        self._report, self._started, self._budget = report, started, budget
        self._live = sys.stderr.isatty()
        self._logged = started

    def __call__(self, finding: Finding | None) -> None:
        now, report = time.monotonic(), self._report
        status = f"[{now - self._started:4.0f}/{self._budget:g} s]"
        if finding is not None:
            self.clear()
            print(f"{status} found {finding.headline}: {finding.cause}", file=sys.stderr, flush=True)
        elif self._live or now - self._logged >= max(_LOG_SECONDS, self._budget / 30):
            self._logged = now
            status += f" {report.families:,} families, {report.queries:,} queries, {len(report.findings)} findings"
            print(
                f"\r\x1b[K{status}" if self._live else status,
                end="" if self._live else "\n",
                file=sys.stderr,
                flush=True,
            )

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def print_summary(report: Report, interrupted: bool) -> None:
    findings = sorted(report.findings.values(), key=lambda found: (found.cause, found.target, found.kind))
    cause = None
    for finding in findings:
        if finding.cause != cause:
            cause = finding.cause
            print(f"\nLikely cause: {cause}")
        excuse = report.excuse(finding)
        print(f"  {finding.id}: {finding.headline}{f', {excuse}' if excuse else ''}")
        print(f"    {finding.family}\n    {finding.measurement}")
    print(f"\n{'Interrupted after ' if interrupted else ''}{report.summary()}")
    excuses = Counter(report.excuse(finding) or "new" for finding in findings)
    counts = "; ".join(f"{count} {excuse}" for excuse, count in excuses.items() if excuse != "new")
    print(f"New findings: {excuses['new'] or 'none'}." + (f" Others: {counts}." if counts else ""))
    print(f"Report: {report.folder / 'report.html'}")
    if excuses["new"]:
        print(
            f"To add one to the corpus: python -m fuzz keep {report.folder / 'findings' / report.failures()[0].id}.json"
        )
