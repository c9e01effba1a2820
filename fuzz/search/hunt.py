"""One round of the search: draw families until one fails, shrink it, and confirm it.

A round is a plain function of its `Task`, so any executor can run it. Workers stay alive between
rounds in whichever process ran the last one.
"""

import contextlib
import math
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Final

import hypothesis
from hypothesis import strategies as st

from ..errors import OutOfTime, UsageError
from ..queries import shapes
from ..queries.editing import is_well_formed
from ..queries.families import DISPATCH, EXPLAIN, INTERSECT, SUBTYPE, Family
from ..queries.templates import walk
from ..results.findings import Finding, identify
from ..targets.target import CRASH, REFERENCE, SOLVER, TIMEOUT, Target
from . import oracles, strategies
from .oracles import Symptom
from .reducing import Reducer

_EXAMPLES: Final = 80
_ROUND_SECONDS: Final = 3.0
_SHRINK_SECONDS: Final = 8.0
_WEIGHTS: Final = {SUBTYPE: 6, INTERSECT: 3, EXPLAIN: 1, DISPATCH: 1}
# Wrong answers with one cause come in endless variants, and a few show it as well as many.
_ANSWERS_PER_CAUSE: Final = 3
_SMALL_FAMILY: Final = 30

# A kind of finding, its operation and its likely cause.
Group = tuple[str, str, str]


@dataclass(frozen=True)
class Task:
    run: str  # tells this run's workers from those of another on the same cluster
    target: str
    seed: int
    round: int
    seconds_left: float
    timeout: float
    memory_cap: int
    max_size: int
    known: tuple[Finding, ...]  # this target's findings so far
    repeats: Counter[Group]  # how often shrinking has led to one of those
    seeds: tuple[Family, ...] = ()


@dataclass
class Outcome:
    families: int = 0
    queries: int = 0
    answered: int = 0
    last_refusal: str = ""
    finding: Finding | None = None
    repeats: Counter[Group] = field(default_factory=Counter)


class _RoundOver(BaseException):
    """Ends a Hypothesis run without being taken for a failure of its test."""


_workers: Final[dict[tuple[str, int, str], Target]] = {}


def _worker(task: Task, spec: str) -> Target:
    key = task.run, threading.get_ident(), spec
    if key not in _workers:
        _workers[key] = Target(spec, task.memory_cap)
        # If the run is killed, a cluster's process lives on and nobody else would stop these.
        timer = threading.Timer(task.seconds_left + 2 * task.timeout + 5, stop_workers, [task.run])
        timer.daemon = True
        timer.start()
    _workers[key].deadline = time.monotonic() + task.seconds_left
    return _workers[key]


def stop_workers(run: str) -> None:
    for key in [key for key in list(_workers) if key[0] == run]:
        if target := _workers.pop(key, None):
            target.deadline = 0
            target.stop()


def hunt(task: Task) -> Outcome:
    search = _Round(task)
    before = search.target.queries, search.target.answered
    with contextlib.suppress(OutOfTime):
        search.run()
    search.outcome.queries = search.target.queries - before[0]
    search.outcome.answered = search.target.answered - before[1]
    search.outcome.last_refusal = search.target.last_refusal
    return search.outcome


def _group(symptom: Symptom) -> Group:
    return symptom.kind, symptom.family.operation, shapes.likely_cause(symptom.family)


class _Round:
    def __init__(self, task: Task) -> None:
        self.target = _worker(task, task.target)
        self.outcome = Outcome()
        self._task = task
        self._random = random.Random(f"{task.seed} {task.round}")
        self._reducer = Reducer(self.target, task.timeout, task.max_size)
        self._found = Counter((known.kind, known.family.operation, known.cause) for known in task.known)
        self._features = [shapes.features(known.family) for known in task.known if known.family.is_sized]
        self._seen: set[Family] = set()

    def run(self) -> None:
        self.target.start()
        operations = [operation for operation in _WEIGHTS if operation in self.target.operations]
        if not operations:
            raise UsageError(f"target {self.target.spec} supports neither `subtype` nor `intersect`")
        [operation] = self._random.choices(operations, [_WEIGHTS[operation] for operation in operations])
        families: st.SearchStrategy[Family] = strategies.growing(operation)
        # A round of small queries is over in a moment, so even most of the rounds are little of the time.
        if self._random.random() < (0.3 if self._has_wrong_answer() else 0.7):
            families = strategies.small(operation)
        elif self._task.seeds and operation != DISPATCH and self._random.random() < 0.6:
            families = strategies.mutated(self._task.seeds, operation)
        ends = time.monotonic() + _ROUND_SECONDS

        @hypothesis.seed(self._random.getrandbits(64))
        @hypothesis.settings(
            max_examples=_EXAMPLES,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(families)
        def explore(family: Family) -> None:
            try:
                hypothesis.target(self._try(family))
            except Exception as error:  # Hypothesis would replay it, and call it flaky
                raise _RoundOver(error) from None
            if self.outcome.finding or time.monotonic() > ends:
                raise _RoundOver

        try:
            explore()
        except _RoundOver as over:
            if over.args:
                raise over.args[0] from None

    def _has_wrong_answer(self) -> bool:
        return any(kind == oracles.WRONG_ANSWER for kind, _, _ in self._found)

    def _try(self, family: Family) -> float:
        """Examines one family. The score is its growth, and nothing for growth that is already known."""
        if family in self._seen or not (is_well_formed(family.left) and is_well_formed(family.right)):
            return 0.0
        self._seen.add(family)
        if not self._is_worth_growing(family):
            return 0.0
        self.outcome.families += 1
        symptom, score = self._reducer.examine(family)
        score = max(0.0, min(score, 20.0))
        if symptom is None and family.is_sized and family.operation == SUBTYPE:
            symptom = self._reducer.examine(family.fixed_at(self._random.choice([2, 3])))[0]
        if symptom is None:
            return score
        if not self._is_worth_shrinking(symptom):
            return 0.0
        self._pursue(symptom)
        return score

    def _is_worth_growing(self, family: Family) -> bool:
        """The reference's blow-ups abound and each is slow to measure, so a small one of each known cause will do."""
        if self.target.spec != REFERENCE or not family.is_sized:
            return True
        cause = shapes.likely_cause(family)
        nodes = sum(1 for side in (family.left, family.right) for _ in walk(side))
        return cause != shapes.OTHER and not self._found[TIMEOUT, family.operation, cause] and nodes <= _SMALL_FAMILY

    def _is_worth_shrinking(self, symptom: Symptom) -> bool:
        """Steers away from causes that have had their share, and from families that contain a known one."""
        group = _group(symptom)
        if symptom.kind not in (TIMEOUT, CRASH):
            return self._found[group] + self._task.repeats[group] // 2 < _ANSWERS_PER_CAUSE
        if (self.target.spec, symptom.kind) == (REFERENCE, TIMEOUT) and not symptom.family.is_sized:
            return False
        features = shapes.features(symptom.family)
        chance = 1 / math.sqrt(1 + self._found[group] + self._task.repeats[group])
        return self._random.random() < chance * (0.4 if any(known <= features for known in self._features) else 1)

    def _pursue(self, symptom: Symptom) -> None:
        group, task = _group(symptom), self._task
        reserve = 2 * task.timeout + 1
        deadline = min(time.monotonic() + _SHRINK_SECONDS * max(1, task.timeout), self.target.deadline - reserve)
        smallest, minimal = self._reducer.smallest(symptom, deadline)
        identity = identify(self.target.name, self.target.version, smallest.kind, smallest.family)
        # Half-shrunk, a known failure would pass for a new one.
        if any(known.id == identity for known in task.known) or (not minimal and self._found[group]):
            self.outcome.repeats[group] += 1
        elif real := self._reducer.confirmed(smallest):
            longer = replace(task, seconds_left=self.target.deadline - time.monotonic() + 1)
            solver = None if self.target.spec == SOLVER else _worker(longer, SOLVER)
            self.outcome.finding = self._reducer.finding(real, minimal, task.seed, solver)
