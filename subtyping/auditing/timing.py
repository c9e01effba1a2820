"""Times Julia on pairs of methods, and on the growing calls that each signature invites."""

import contextlib
import struct
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Final

from ..errors import SubtypingError
from ..growth import factor, is_exponential
from ..julia.session import Session
from .findings import SLOW, Audit, Entry, SlowCall, TimedPair

# As in timing.jl: the two methods, the state, and a count of the calls tried.
_POSITION: Final = struct.Struct("=4q")
_IDLE, _TIMING, _LAST = range(3)
# Each hang costs a restart, and a few are enough to act on.
_MAX_HANGS: Final = 5
_SHOWN_PAIRS: Final = 5
# A pair is slow if it is felt when the package loads, and takes more than to compare each part with each would.
_FELT_SECONDS: Final = 0.02
_SECONDS_PER_PAIR_OF_PARTS: Final = 2e-7


class _Hung(Exception):
    """Its arguments are the places of the two methods."""


def _timed(session: Session, path: Path, timeout: float) -> list[int]:
    """The place at which Julia hung. Empty if it finished."""
    last, changed = None, time.monotonic()

    def watch() -> None:
        nonlocal last, changed
        now, current = time.monotonic(), _POSITION.unpack(path.read_bytes())
        if current != last:
            last, changed = current, now
        elif current[2] == _TIMING and now - changed > timeout:
            raise _Hung(*current[:2])

    try:
        session.ask("time", str(path), watch)
    except _Hung as hang:
        return list(hang.args)
    return []


def _findings(session: Session, timeout: float) -> list[Entry]:
    found: list[Entry] = []
    for record in session.records:
        match record:
            case ["hung", first, second] if first == second:
                found.append(SlowCall((session.methods[first],), None, None, []))
            case ["hung", first, second]:
                found.append(TimedPair((session.methods[first], session.methods[second]), timeout, True, True))
            case ["timed", first, second, seconds]:
                one, other = pair = session.methods[first], session.methods[second]
                parts = (one.signature.count(".") + 1) * (other.signature.count(".") + 1)
                is_slow = float(seconds) >= max(_FELT_SECONDS, parts * _SECONDS_PER_PAIR_OF_PARTS)
                found.append(TimedPair(pair, float(seconds), False, is_slow))
            case ["growth", number, example, measured]:
                points = [(int(size), float(time)) for size, time in (point.split(":") for point in measured.split())]
                if is_exponential(points, steps=2):
                    found.append(SlowCall((session.methods[number],), example, round(factor(points), 2), points))
    return found


def add_timings(
    audit: Audit, start: Callable[[], AbstractContextManager[Session]], timeout: float, say: Callable[[str], None]
) -> None:
    found: list[Entry] = []
    with tempfile.TemporaryDirectory() as folder:
        path, stuck = Path(folder, "position"), [0, 0]
        for hangs in range(_MAX_HANGS + 1):
            path.write_bytes(_POSITION.pack(*stuck, _LAST if hangs == _MAX_HANGS else _IDLE, 0))
            with start() as session:
                stuck = _timed(session, path, timeout)
            found += _findings(session, timeout)
            with contextlib.suppress(SubtypingError):
                session.export().declare_in(audit.universe)
            audit.is_timed_whole = hangs < _MAX_HANGS
            if not stuck:
                break
            say(
                "Julia hung; starting it again" if hangs < _MAX_HANGS - 1 else "Julia hung again; the rest is not timed"
            )
    pairs = sorted([each for each in found if isinstance(each, TimedPair)], key=lambda p: (not p.is_slow, -p.seconds))
    audit.findings += pairs[: max(_SHOWN_PAIRS, sum(pair.is_slow for pair in pairs))]
    audit.findings += {each.key: each for each in reversed(found) if isinstance(each, SlowCall)}.values()
    audit.checks.append(SLOW)
