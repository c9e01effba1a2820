"""Runs one family on several targets, and names the versions at which its behaviour changed."""

import itertools
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from ..queries.families import SUBTYPE, Family
from ..targets.target import ANSWERED, CRASH, REFUSED, TIMEOUT, Target
from . import growth, oracles

QUICK: Final = "quick"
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
        return verdict("wrong" if symptom.kind == oracles.WRONG_ANSWER else "differs", symptom.detail)
    if family.operation == SUBTYPE and expected is not None and reply.answer != expected:
        return verdict("differs", f"it says {str(reply.answer).lower()}")
    return verdict(QUICK, f"{reply.seconds * 1000:.3f} ms" + f" at n={size}" * family.is_sized)


def in_version_order(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda v: (v.target, [int(number) for number in re.findall(r"\d+", v.version)]))


def changes(verdicts: Sequence[Verdict]) -> list[str]:
    """A line for each pair of neighbouring versions of one target between which something changed."""
    lines = []
    ran = [verdict for verdict in in_version_order(verdicts) if verdict.state != UNSUPPORTED]
    neighbours = [(old, new) for old, new in itertools.pairwise(ran) if old.target == new.target]
    for old, new in neighbours:
        if old.state != new.state:
            verb = "fixed" if new.state == QUICK else "regressed" if old.state == QUICK else "changed"
            lines.append(f"{verb} in {new.target} {new.version} (was {old.state} in {old.version})")
    return lines or ["no change between versions" if neighbours else "no two versions of one target ran it"]
