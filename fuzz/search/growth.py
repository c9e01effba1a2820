"""Measuring how a target's time grows with a family's size.

A kill costs a restart, so sizes climb in steps until a query takes a few milliseconds, and then the
ratio between steps shows a blow-up. That is only a flag: `oracles` confirms it by a real timeout.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Final

from subtyping.growth import NOISE_SECONDS, STEEP_DEGREE, Point, degree, factor, is_exponential

from ..queries.families import Family
from ..targets.target import ANSWERED, Reply, Target

_NOTICEABLE_SECONDS: Final = 0.006
# A target that counts its steps is judged by them, which no other load on the machine can change.
_SECONDS_PER_STEP: Final = 3e-6
_LONGEST_QUERY: Final = 100_000


@dataclass
class Climb:
    points: list[Point] = field(default_factory=list)  # sizes and measured seconds
    costs: list[Point] = field(default_factory=list)
    size: int = 0  # the last one tried
    reply: Reply = field(default_factory=lambda: Reply(ANSWERED))
    steep: bool = False
    while_building: bool = False

    @property
    def degree(self) -> float:
        return degree(self.costs)


def _cost(reply: Reply) -> float:
    return reply.seconds if reply.steps is None else reply.steps * _SECONDS_PER_STEP


def climb(target: Target, family: Family, timeout: float, largest: int) -> Climb:
    """Asks at growing sizes until the growth is steep, the target fails, or the sizes run out."""
    result = Climb()
    builds: list[Point] = []
    n = 2
    while len((query := family.at(n)).left) + len(query.right) < _LONGEST_QUERY:
        reply = result.reply = target.ask(query, timeout)
        result.size, result.while_building = n, reply.while_building
        if reply.status != ANSWERED:
            if reply.while_building:
                result.points = result.costs = builds
            break
        if reply.steps is None and _is_steep([*result.costs, (n, reply.seconds)]):
            again = target.ask(query, timeout)  # a pause for garbage collection does not repeat
            reply = min(reply, again, key=lambda either: either.seconds if either.status == ANSWERED else math.inf)
        result.points.append((n, reply.seconds))
        result.costs.append((n, _cost(reply)))
        builds.append((n, reply.build_seconds))
        if _is_steep(builds, 10) and _is_steep(builds[:-1], 0.1):
            result.points, result.costs, result.while_building = builds, builds, True
        result.steep = _is_steep(result.costs)
        if result.steep or n >= largest or not family.is_sized:
            break
        stride = min(_stride(result.costs), _stride(builds) if reply.steps is None else n)
        # Over a short last step, mere noise would look steep.
        n = largest if n + stride + stride // 4 >= largest else n + stride
    return result


def _is_steep(points: list[Point], scale: float = 1) -> bool:
    return bool(points) and points[-1][1] >= scale * _NOTICEABLE_SECONDS and is_exponential(points)


def _stride(costs: list[Point]) -> int:
    """Long while nothing happens, and short once the next step might hang."""
    n, cost = costs[-1]
    if len(costs) > 1 and cost > NOISE_SECONDS and degree(costs) > STEEP_DEGREE - 1:
        return max(1, min(4, round(math.log(12) / math.log(factor(costs)))))
    return 2 if n < 8 else 4 if n < 20 else n // 2


def size_at(points: list[Point], seconds: float) -> int | None:
    """The first size at which the fitted growth passes `seconds`."""
    ratio = factor(points)
    if ratio <= 1.01:
        return None
    n, time = points[-1]
    return n + max(0, math.ceil(math.log(seconds / max(time, 1e-7)) / math.log(ratio)))


def summary(points: list[Point], timed_out_at: int, timeout: float) -> dict[str, Any]:
    """The growth as a report stores it."""
    passes = min(size_at(points, timeout) or timed_out_at, timed_out_at)
    ratio = factor(points)
    fitted = f"×{ratio:.1f} for each element, " if ratio >= 1.15 else ""
    return {
        "points": [[n, float(f"{seconds:.3g}")] for n, seconds in points],
        "factor": round(ratio, 2),
        "past_timeout_at": passes,
        "timed_out_at": timed_out_at,
        "timeout": timeout,
        "text": f"{fitted}past {timeout:g} s at n={passes}",
    }
