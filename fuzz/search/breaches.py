"""From a suspect in a table to a finding: ask again, shrink, and see whether Julia's rules are to blame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Final

import subtyping

from ..queries import templates
from ..queries.editing import on_base_types, with_plain_variables
from ..queries.families import AMBIGUOUS, SELECT, SPECIFICITY, SUBTYPE, Query, parsed
from ..queries.laws import KEEPS, Assertion, Breach, Suspect, is_signature
from ..queries.templates import Node
from ..results.findings import WRONG_ANSWER, Finding
from ..targets import engines
from ..targets.target import ANSWERED, Target
from .shrinking import least

# Any faithful checker breaks these, since the rules do. docs/semantics.md and docs/specificity.md have cases.
_BROKEN_BY_THE_RULES: Final = ("transitivity", "congruence", "specificity-cycle")
_Ask = Callable[[Query], dict[str, Any] | None]


def breach_of(suspect: Suspect, pool: Sequence[str]) -> Breach:
    law, claims = suspect
    used = list(dict.fromkeys(place for claim in claims for place in claim.places))
    renumbered = [
        Assertion(
            name, tuple(map(used.index, places)), used.index(answer) if name == SELECT and answer >= 0 else answer
        )
        for name, places, answer in claims
    ]
    return Breach(law, tuple(with_plain_variables(templates.parse(pool[n])) for n in used), tuple(renumbered))


def asking(target: Target, timeout: float) -> _Ask:
    def ask(query: Query) -> dict[str, Any] | None:
        reply = target.ask(query, timeout) if query.operation in target.operations else None
        return vars(reply) if reply and reply.status == ANSWERED else None

    return ask


def _our_engines(query: Query) -> dict[str, Any] | None:
    try:
        return engines.run(query, reference=query.operation == SUBTYPE, is_timed=False)
    except subtyping.SubtypingError:
        return None


def answer_to(ask: _Ask, breach: Breach, claim: Assertion) -> int | None:
    reply = ask(breach.question(claim).at(1))
    if reply and claim.operation == SELECT:
        # Julia's `which` fails alike for no method and for an ambiguity.
        return dict(enumerate(claim.places[1:])).get(reply["selected"][-1], AMBIGUOUS) if reply["selected"] else None
    return reply.get("keeps_witness" if claim.operation == KEEPS else "answer") if reply else None


def shows(ask: _Ask, breach: Breach) -> bool | None:
    """Whether the target makes all the claims. None if it cannot answer one."""
    for claim in reversed(breach.claims):
        if (answer := answer_to(ask, breach, claim)) != claim.answer:
            return None if answer is None else False
    return True


def _is_fair(breach: Breach) -> bool:
    """Whether the types are still such that the law speaks of them."""
    terms = [parsed(str(tree), breach.universe, breach.declarations) for tree in breach.types]
    compared = {place for claim in breach.claims if claim.operation == SPECIFICITY for place in claim.places}
    if not all(terms) or not all(is_signature(str(breach.types[place])) for place in compared):
        return False
    rivals = [term for term in terms[1:] if term and breach.claims[0].operation == SELECT]
    return not any(subtyping.is_equivalent(one, two) for n, one in enumerate(rivals) for two in rivals[:n])


def smallest(breach: Breach, target: Target, holds: Callable[[Breach], bool], deadline: float) -> tuple[Breach, bool]:
    """The least breach that `holds` accepts, on Base's types if they serve, and whether there was time to finish."""

    def accepted(types: Sequence[Node], universe: str = "core") -> Breach | None:
        candidate = replace(breach, types=tuple(types), universe=universe)
        return candidate if _is_fair(candidate) and holds(candidate) else None

    small, finished = least(breach, lambda found: found.types, accepted, deadline)
    plainer = (accepted(types, "julia") for types in (on_base_types(small.types) if target.knows_base else ()))
    return next(filter(None, plainer), small), finished


def finding_of(breach: Breach, target: Target, minimal: bool, seed: int) -> Finding:
    by_the_rules = breach.law in _BROKEN_BY_THE_RULES and shows(_our_engines, breach) is True
    evidence = breach.evidence | {"by_the_rules": by_the_rules}
    return Finding(
        target=target.name,
        target_version=target.version,
        kind=WRONG_ANSWER,
        family=breach.question(breach.claims[-1]).with_needed_declarations(str(evidence["types"])),
        size=1,
        detail="Julia's rules imply it, so our engines answer alike" if by_the_rules else "it contradicts itself",
        seed=seed,
        package_version=subtyping.__version__,
        minimal=minimal,
        evidence=evidence,
        law=breach.law,
        versioninfo=target.versioninfo,
    )
