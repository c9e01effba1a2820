"""A round in search of wrong answers: many small queries at once, judged by the laws and by a second engine."""

import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from ..errors import OutOfTime
from ..queries import shapes, templates
from ..queries.editing import with_plain_variables
from ..queries.families import DECLARATIONS, INTERSECT, SELECT, SPECIFICITY, SUBTYPE, Family, Query, parsed
from ..queries.laws import KEEPS, Assertion, Breach, Suspect, is_signature
from ..results.catalogue import departure_of
from ..results.findings import WRONG_ANSWER
from ..results.report import UNEXPLAINED
from ..targets.target import BATCH, JULIA, SOLVER, Table
from . import breaches
from .hunt import Hunt
from .laws import Answers, laws_for
from .oracles import second_opinion
from .pools import CONCRETE, pools
from .rounds import Task

_ROUND_SECONDS: Final = 1.0
_LEAST_POOLS: Final = 12
_SHRINK_SECONDS: Final = 2.0
# The types in a pool, and how many of them are intersected, which costs our engines thirty times a subtype query.
_SIZES: Final = {JULIA: (48, 48), SOLVER: (40, 10)}
_SIZES_ONE_BY_ONE: Final = 14, 14
_TRIES: Final = 3  # at shrinking a breach of one law and mechanism to something new
_ORDERS_TRIED: Final = 3  # methods in each test of the order of definition


class Batches(Hunt):
    lane = "batches of "  # a worker is slow over its first batch, and a search for growth kills one every few seconds

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._faults = {known.fault for known in task.known}
        self._explained: dict[tuple[str, str], str] = {}
        self._pools = 0

    @property
    def _is_early(self) -> bool:
        """Julia has so many faults that the common ones would take all the time, and the names of the rarer ones."""
        return self.target.name == JULIA and self.task.seconds_left > self.plan.budget / 2

    def search(self) -> None:
        self.outcome.laws = laws_for(self.target.operations)
        count, met = (
            _SIZES.get(self.target.name, _SIZES[SOLVER]) if BATCH in self.target.operations else _SIZES_ONE_BY_ONE
        )
        self.explore(pools(count), lambda pool: self._check(pool, met), _ROUND_SECONDS)

    def is_over(self, is_late: bool) -> bool:
        """Shrinking must not take all of a round from checking."""
        self._pools += 1
        return super().is_over(is_late) and (self._pools >= _LEAST_POOLS or self.target.name != JULIA)

    def _check(self, drawn: Sequence[str], met: int) -> float:
        terms = {text: term for text in drawn if (term := parsed(text))}
        pool = list(terms)
        if BATCH in self.target.operations:
            table = self.target.ask_all(pool, met, DECLARATIONS, self.plan.timeout)
        else:
            table = self._one_by_one(pool)
        answers, rows = Answers(table), table.get(SUBTYPE, [])
        suspects = [*answers.suspects(), *self._by_order(answers, pool, len(rows))]
        self._pursue_breaches([breaches.breach_of(suspect, pool) for suspect in suspects])
        for (a, row), b in itertools.product(enumerate(rows), range(len(pool))):
            opinion = second_opinion(self.target, terms[pool[a]], terms[pool[b]]) if row[b] != "?" else None
            self.outcome.compared += opinion is not None
            if opinion is not None and opinion != (row[b] == "1"):
                self.outcome.differences[self._explanation(_family(SUBTYPE, pool[a], pool[b]))] += 1
        if self._is_early:
            return 0.0
        lost = [
            (INTERSECT, pool[a], pool[b], pool[value])
            for value in range(min(CONCRETE, len(rows)))
            for a, b in answers.meets.pairs(False)
            if answers.below.holds(value, a) and answers.below.holds(value, b)
        ]
        # The worker failed somewhere in the row after its last.
        for left, operation in itertools.product(pool[len(rows) :][:1], (SUBTYPE, INTERSECT, SPECIFICITY)):
            if operation in self.target.operations and (operation != SPECIFICITY or is_signature(left)):
                any(self.examine(_family(operation, left, right)) for right in pool)
        for operation, *texts in sorted(lost, key=_length)[:1]:
            self.examine(_family(operation, *texts))
        return 0.0

    def _explanation(self, family: Family) -> str:
        """Why the target and the second engine differ: the name of a departure of Julia's, or the ID of a finding."""
        if self.target.name == JULIA and (name := departure_of(family)):
            return name
        outline = shapes.fingerprint(family), shapes.likely_cause(family)
        if outline not in self._explained:
            self._explained[outline] = UNEXPLAINED
            with contextlib.suppress(OutOfTime):
                symptom = self.reducer.examine(family)[0]
                if finding := symptom and self.pursue(symptom):
                    self._explained[outline] = finding.fault
        return self._explained[outline]

    def _one_by_one(self, pool: Sequence[str]) -> Table:
        """For a target that takes no batch."""
        ask = breaches.asking(self.target, self.plan.timeout)

        def cell(operation: str, left: str, right: str, witness: str | None = None) -> str:
            reply = ask(Query(operation, left, right, witness=witness)) if {left, right} <= taken else None
            answer = reply and reply["keeps_witness" if witness else "answer"]
            return "?" if answer is None else "01"[bool(answer)]

        taken = {text for text in pool if ask(Query(SUBTYPE, text, text))}
        table = {name: ["".join(cell(name, a, b) for b in pool) for a in pool] for name in (SUBTYPE, INTERSECT)}
        table[KEEPS] = [
            "".join(cell(INTERSECT, a, b, a) if below == "1" else "?" for b, below in zip(pool, row, strict=True))
            for a, row in zip(pool, table[SUBTYPE], strict=True)
        ]
        taken = set(filter(is_signature, taken))
        return table | {SPECIFICITY: ["".join(cell(SPECIFICITY, a, b) for b in pool) for a in pool]}

    def _by_order(self, answers: Answers, pool: Sequence[str], count: int) -> Iterator[Suspect]:
        ask = breaches.asking(self.target, self.plan.timeout)
        for call in range(min(CONCRETE, count) if SELECT in self.target.operations else 0):
            rivals = answers.rivals(call)
            order = self.random.sample(rivals, min(len(rivals), _ORDERS_TRIED))
            claims = []
            for places in [(call, *order), (call, *reversed(order))] if len(order) > 1 else []:
                alone = breaches.breach_of(("", (Assertion(SELECT, places, -1),)), pool)
                if (answer := breaches.answer_to(ask, alone, alone.claims[0])) is not None:
                    claims.append(Assertion(SELECT, places, places[answer] if answer > 0 else answer))
            if len({claim.answer for claim in claims}) > 1:
                yield "definition-order", tuple(claims)

    def _pursue_breaches(self, found: list[Breach]) -> None:
        """The smallest of each law whose mechanism may be new.

        A fault is reported under the first law that shows it, and congruence fails wherever another law does. So it
        goes last, and it waits for the second half of a run, as does any law's second finding.
        """
        shown = Counter(known.law for known in self.task.known)

        def rank(breach: Breach) -> tuple[bool, int, str, int]:
            return breach.law == "congruence", shown[breach.law], breach.law, _length(list(map(str, breach.types)))

        found.sort(key=rank)
        for _, group in itertools.groupby(found, lambda breach: breach.law):
            breach = next(filter(self._may_be_new, group), None)
            waits = self._is_early and breach and (shown[breach.law] or breach.law == "congruence")
            if breach and not waits and self._holds(breach):
                deadline = min(time.monotonic() + _SHRINK_SECONDS, self.deadline - self.plan.timeout)
                small, minimal = breaches.smallest(breach, self.target, self._holds, deadline)
                if small.faults[0] in self._faults or (not minimal and breach.law in shown):
                    self.outcome.repeats[WRONG_ANSWER, breach.law, breach.mechanisms[0]] += 1
                else:
                    self._faults.add(small.faults[0])
                    self.report(breaches.finding_of(small, self.target, minimal, self.plan.seed))

    def _may_be_new(self, breach: Breach) -> bool:
        """Shrinking only takes mechanisms away, so one that is known may well be all that is left."""
        group = WRONG_ANSWER, breach.law, breach.mechanisms[0]
        if (tried := self.task.repeats[group] + self.outcome.repeats[group]) >= _TRIES:
            return False
        known = [fault in self._faults for fault in breach.faults]
        return not all(known) and (not tried or not any(known))

    def _holds(self, breach: Breach) -> bool:
        if not breaches.shows(breaches.asking(self.target, self.plan.timeout), breach):
            return False
        if self.baseline is None:
            return True
        self.baseline.start()
        return breaches.shows(breaches.asking(self.baseline, self.plan.timeout), breach) is False


def _family(operation: str, *texts: str) -> Family:
    sides = [with_plain_variables(templates.parse(text)) for text in texts]
    return Family(operation, sides[0], sides[1]).on(sides)


def _length(texts: Sequence[str]) -> int:
    return sum(map(len, texts))
