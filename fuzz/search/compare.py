"""Runs one family on several targets, and names the versions at which its behaviour changed."""

import itertools
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from ..queries.families import SPECIFICITY, SUBTYPE, Family
from ..results.findings import WRONG_ANSWER, Finding
from ..targets.target import ANSWERED, CRASH, REFUSED, TIMEOUT, Target
from . import breaches, growth, oracles

QUICK: Final = "quick"
REGRESSED: Final = "regressed"
UNSUPPORTED: Final = "cannot run it"


class Verdict(NamedTuple):
    target: str
    version: str
    state: str  # quick, slow, wrong, crashes, or cannot run it
    detail: str


def judge(target: Target, family: Family, size: int, expected: bool | None, timeout: float) -> Verdict:
    """How the target fares on the family at sizes up to `size`, where the answer should be `expected`."""

    def verdict(state: str, detail: str) -> Verdict:
        return Verdict(target.name, target.version, state, detail)

    if family.operation not in target.operations:
        return verdict(UNSUPPORTED, f"it has no operation `{family.operation}`")
    climb = growth.climb(target, family, timeout, size)
    reply = climb.reply
    if reply.status == ANSWERED and climb.size < size:
        reply = target.ask(family.at(size), timeout)
    if reply.status == TIMEOUT:
        fitted = growth.summary(climb.points, size if climb.reply.status == ANSWERED else climb.size, timeout)["text"]
        return verdict("slow", fitted if family.is_sized else reply.message)
    if reply.status in (CRASH, REFUSED):
        return verdict("crashes" if reply.status == CRASH else UNSUPPORTED, " ".join(reply.message.split())[:200])
    if not family.is_sized and (symptom := oracles.answer_symptom(target, family, timeout)):
        return verdict("wrong" if symptom.kind == WRONG_ANSWER else "differs", symptom.detail)
    if family.operation in (SUBTYPE, SPECIFICITY) and expected is not None and reply.answer != expected:
        return verdict("differs", f"it says {str(reply.answer).lower()}")
    return verdict(QUICK, f"{reply.seconds * 1000:.3f} ms" + (f" at n={size}" if family.is_sized else ""))


def judge_finding(target: Target, finding: Finding, timeout: float) -> Verdict:
    if finding.breach is None:
        return judge(target, finding.family, finding.size, (finding.solver or {}).get("answer"), timeout)
    state, detail = {
        True: ("wrong", f"it breaks {finding.law}"),
        False: (QUICK, f"it keeps to {finding.law}"),
        None: (UNSUPPORTED, "it does not answer all the questions"),
    }[breaches.shows(breaches.asking(target, timeout), finding.breach)]
    return Verdict(target.name, target.version, state, detail)


def in_version_order(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Builds of one version stay in the order given."""
    return sorted(verdicts, key=lambda v: (v.target, list(map(int, re.findall(r"\d+", v.version.partition(" (")[0])))))


def changes(verdicts: Sequence[Verdict], baseline: Verdict | None = None) -> list[str]:
    """A line for each change between neighbouring versions of one target, or else from the baseline."""
    lines = []
    ran = [verdict for verdict in in_version_order(verdicts) if verdict.state != UNSUPPORTED]
    neighbours = [(old, new) for old, new in itertools.pairwise(ran) if old.target == new.target]
    if baseline:
        neighbours = [(baseline, new) for new in ran if new is not baseline and baseline in ran]
    for old, new in neighbours:
        if old.state != new.state:
            verb = "fixed" if new.state == QUICK else REGRESSED if old.state == QUICK else "changed"
            lines.append(f"{verb} in {new.target} {new.version} (was {old.state} in {old.version})")
    return lines or ["no change between versions" if neighbours else "no two versions of one target ran it"]
