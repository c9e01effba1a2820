"""A round in search of growth: draw families until one fails, shrink it, and confirm it."""

import math
import time
from collections import Counter
from typing import Final

from hypothesis import strategies as st

from ..errors import UsageError
from ..queries import shapes
from ..queries.editing import is_well_formed
from ..queries.families import DISPATCH, EXPLAIN, INTERSECT, SPECIFICITY, SUBTYPE, Family
from ..queries.templates import walk
from ..results.findings import Finding, identify
from ..targets.target import CRASH, SOLVER, TIMEOUT
from . import strategies
from .oracles import Symptom
from .rounds import Group, Round, Task

_ROUND_SECONDS: Final = 3.0
_SHRINK_SECONDS: Final = 8.0
_WEIGHTS: Final = {SUBTYPE: 6, INTERSECT: 3, SPECIFICITY: 2, EXPLAIN: 1, DISPATCH: 1}
# Wrong answers with one cause come in endless variants, and a few show it as well as many.
_ANSWERS_PER_CAUSE: Final = 2
_SMALL_FAMILY: Final = 30
_UNPROVEN: Final = 4
_TOP_SCORE: Final = 20.0


def _group(symptom: Symptom) -> Group:
    return symptom.kind, symptom.family.operation, shapes.likely_cause(symptom.family)


class Hunt(Round):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        plain = [known for known in task.known if not known.law]
        self._found = Counter((known.kind, known.family.operation, known.cause) for known in plain)
        self._stacks = {tuple(known.stack) for known in plain if known.stack}
        self._features = [shapes.features(known.family) for known in plain if known.family.is_sized]
        self._seen: set[Family] = set()

    def search(self) -> None:
        operations = [operation for operation in _WEIGHTS if operation in self.target.operations]
        if not operations:
            raise UsageError(f"target {self.target.spec} supports neither `subtype` nor `intersect`")
        # An operation that has shown no blow-up yet gets more of the rounds.
        blown = {operation for kind, operation, _ in self._found if kind == TIMEOUT}
        weights = [_WEIGHTS[name] * (_UNPROVEN if blown and name not in blown else 1) for name in operations]
        [operation] = self.random.choices(operations, weights)
        families: st.SearchStrategy[Family] = strategies.growing(operation)
        if self.random.random() < 0.1:
            families = strategies.small(operation)
        elif self.plan.seeds and operation != DISPATCH and self.random.random() < 0.6:
            families = strategies.mutated(self.plan.seeds, operation)
        self.explore(families, self.examine, _ROUND_SECONDS)

    def examine(self, family: Family) -> float:
        """The score is a family's growth: the most for a new cause, and nothing for what is already known."""
        if family in self._seen or not (is_well_formed(family.left) and is_well_formed(family.right)):
            return 0.0
        self._seen.add(family)
        if not self._is_worth_growing(family):
            return 0.0
        self.outcome.families += 1
        symptom, score = self.reducer.examine(family)
        if symptom is None and family.is_sized and family.operation in (SUBTYPE, DISPATCH):
            symptom = self.reducer.examine(family.fixed_at(self.random.choice([2, 3])))[0]
        # A round of specificity would else end on the first slow `<:`, of which other rounds find plenty.
        if symptom and family.operation == SPECIFICITY and self.reducer.in_the_slow_operation(symptom) is not symptom:
            return 0.0
        if symptom is None:
            return max(0.0, min(score, _TOP_SCORE))
        return _TOP_SCORE if self.follow_up(symptom) else 0.0

    def follow_up(self, symptom: Symptom) -> bool:
        """Makes a finding of the symptom, if it may be a new one."""
        if symptom.kind == CRASH and symptom.stack:
            is_promising = symptom.stack not in self._stacks
        else:
            is_promising = self._is_worth_shrinking(symptom) or self._has_new_stack(symptom)
        if is_promising:
            self.pursue(symptom)
        return is_promising

    def _is_worth_growing(self, family: Family) -> bool:
        """Where blow-ups abound and each is slow to measure, a small one of each known cause will do."""
        if not self.target.is_slow_by_design or not family.is_sized:
            return True
        cause = shapes.likely_cause(family)
        nodes = sum(1 for side in (family.left, family.right) for _ in walk(side))
        return cause != shapes.OTHER and not self._found[TIMEOUT, family.operation, cause] and nodes <= _SMALL_FAMILY

    def _is_worth_shrinking(self, symptom: Symptom) -> bool:
        """Steers away from shapes that have had their share, and from families that contain a known one."""
        group = _group(symptom)
        if symptom.kind not in (TIMEOUT, CRASH):
            return self._found[group] + self.task.repeats[group] // 2 < _ANSWERS_PER_CAUSE
        if self.target.is_slow_by_design and symptom.kind == TIMEOUT and not symptom.family.is_sized:
            return False
        features = shapes.features(symptom.family)
        chance = 1 / math.sqrt(1 + self._found[group] + self.task.repeats[group])
        return self.random.random() < chance * (0.4 if any(known <= features for known in self._features) else 1)

    def _has_new_stack(self, symptom: Symptom) -> bool:
        """A shape that looks familiar may still be slow for a new reason."""
        stack = self.reducer.stack_of(symptom) if self._stacks and self.random.random() < 0.5 else ()
        return bool(stack) and stack not in self._stacks

    def pursue(self, symptom: Symptom) -> Finding | None:
        """The finding that the symptom comes down to, new or not. None if it does not stand up."""
        group, plan = _group(symptom), self.plan
        reserve = (2 + len(self.task.versions)) * plan.timeout + 1
        seconds = _SHRINK_SECONDS * max(1, plan.timeout) / (1 if symptom.kind in (TIMEOUT, CRASH) else 4)
        deadline = min(time.monotonic() + seconds, self.deadline - reserve)
        smallest, minimal = self.reducer.smallest(symptom, deadline)
        identity = identify(self.target.name, self.target.version, smallest.kind, shapes.fingerprint(smallest.family))
        same = next((known for known in [*self.task.known, *self.outcome.findings] if known.id == identity), None)
        # Half-shrunk, a known failure would pass for a new one. A crash is told apart by its cycle.
        if same or (not minimal and self._found[group] and not smallest.stack):
            self.outcome.repeats[group] += 1
            return same
        if (real := self.reducer.confirmed(smallest)) is None:
            return None
        solver = None if self.target.spec == SOLVER else self.worker(SOLVER, overtime=1)
        self.report(finding := self.reducer.finding(real, minimal, plan.seed, solver))
        return finding
