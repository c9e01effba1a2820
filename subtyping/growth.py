"""Whether measured times grow exponentially with a size. The fuzzer and the audit both ask here.

From n = 16 to n = 20, a time that doubles with each element grows 16 times, as n to the 12th would. No polynomial that
a type checker meets has such a degree.
"""

import math
from collections.abc import Sequence
from typing import Final

Point = tuple[int, float]  # a size, and the seconds that it took
NOISE_SECONDS: Final = 0.000_1
STEEP_DEGREE: Final = 5.0


def degree(points: Sequence[Point]) -> float:
    """Of the polynomial through the last two."""
    if len(points) < 2:
        return 0.0
    (small, before), (large, after) = points[-2:]
    return math.log(max(after, NOISE_SECONDS / 10) / max(before, NOISE_SECONDS / 10)) / math.log(large / small)


def is_exponential(points: Sequence[Point], steps: int = 1) -> bool:
    """Over each of the last `steps`. One may be noise, so a caller that cannot confirm it by a timeout asks for two."""
    return all(degree(points[: len(points) - back]) >= STEEP_DEGREE for back in range(steps))


def factor(points: Sequence[Point]) -> float:
    """The time's ratio from one size to the next, over the last measurements that stand above noise."""
    usable = [point for point in points if point[1] > NOISE_SECONDS][-3:]
    usable = usable if len(usable) > 1 else list(points[-2:])
    if len(usable) < 2:
        return 1.0
    (n1, t1), (n2, t2) = usable[0], usable[-1]
    return float((max(t2, 1e-7) / max(t1, 1e-7)) ** (1 / (n2 - n1)))
