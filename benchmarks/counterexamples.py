"""How many false answers come with a counterexample, and how many of those Julia confirms."""

from fuzz.queries.families import SUBTYPE, Query, universe_of
from fuzz.targets.target import Target
from subtyping import explain

from .timing import load


def run(julia: str) -> None:
    data = load("false-pairs")
    declarations = data["declarations"]
    universe = universe_of("core", declarations)
    shown = confirmed = 0
    with Target(f"julia={julia}") as target:
        for left, right in data["pairs"]:
            example = explain(left, right, universe=universe).counterexample
            if example is not None:
                answers = [
                    target.ask(Query(SUBTYPE, str(example), side, declarations), 5).answer for side in (left, right)
                ]
                shown += 1
                confirmed += answers == [True, False]
                if answers != [True, False]:
                    print(f"  Julia says {answers} for {example} below {left} and below {right}")
    total = len(data["pairs"])
    print(f"  {shown:,} of {total:,} false pairs ({shown / total:.1%}) have one; Julia confirms {confirmed:,}")
