"""What the parts share: data files, timing, and running Julia."""

import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

HERE: Final = Path(__file__).parent
ROUNDS: Final = 15


def load(name: str) -> Any:
    return json.loads(gzip.decompress((HERE / "data" / f"{name}.json.gz").read_bytes()))


def seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    before()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    """Noise only ever adds time, so the quickest round is the best estimate."""
    return min(seconds(work, before) for _ in range(ROUNDS))
