"""One operation on all pairs of some types. A pair that kills the worker, or never ends, costs only that pair."""

from collections.abc import Iterator, Sequence
from typing import Final

from subtyping.julia.process import Died, TimedOut

from ..queries.families import Query
from .target import ANSWERED, CRASH, REFUSED, Reply, Target, cycle_in

SWEEP: Final = "sweep"
_BUILDING_SECONDS: Final = 30.0


def sweep(
    target: Target, operation: str, types: Sequence[str], declarations: str, timeout: float, first: int = 0
) -> Iterator[str | Reply]:
    """Row by row from the pair at `first`: runs of "1", "0" and "?", and a reply for each pair that fails."""
    count, position = len(types), first
    while position < count * count:
        crash = None
        if SWEEP in target.operations:
            request = {"operation": SWEEP, "of": operation, "types": "\n".join(types), "first": str(position)}
            worker, is_done = target.send({**request, "declarations": declarations, "universe": "core"}, count), False
            try:
                worker.reply(target.deadline, _BUILDING_SECONDS)
                while position < count * count and "answers" in (message := worker.reply(target.deadline, timeout)[0]):
                    position += len(answers := str(message["answers"]))
                    target.queries += len(answers)
                    target.answered += len(answers)
                    yield answers
                is_done = position == count * count
                if not is_done and "crash" in message:
                    crash = Reply(CRASH, message=str(message["crash"]), stack=cycle_in(message))
            except (TimedOut, Died):
                pass
            finally:
                if not is_done:
                    target.stop()  # an overflow may have left any state behind
        if crash:
            position += 1
            yield crash
            continue
        # The worker could not say where it failed, so the rest of that row is asked pair by pair.
        for column in range(position % count, count) if position < count * count else ():
            reply = target.ask(Query(operation, types[position // count], types[column], declarations), timeout)
            position += 1
            yield {ANSWERED: "01"[bool(reply.answer)], REFUSED: "?"}.get(reply.status, reply)
