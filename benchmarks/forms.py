"""Dispatch: each form of warm call beside ovld, and the time to define many methods."""

import itertools
import linecache
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, Final

import ovld

from subtyping import GenericFunction, generic

from .timing import ROUNDS

# Each form: its definitions, in which METHOD and NEXT stand for each library's spelling, and its call.
_PLAIN: Final = "@FIRST\ndef f(x: object, y: object): return 0\n@METHOD\ndef f(x: int, y: int): return 1"
_FORMS: Final = {
    "f(1, 2)": (_PLAIN, "f(1, 2)"),
    "f(1, y=2)": (_PLAIN, "f(1, y=2)"),
    "a keyword-only argument": (_PLAIN.replace(", y:", ", *, y:"), "f(1, y=2)"),
    "obj.m(1)": (
        "class C:\n @FIRST\n def f(self, x: object): return 0\n @METHOD\n def f(self, x: int): return 1\nobj = C()",
        "obj.f(1)",
    ),
    "Literal": (
        "from typing import Literal\n@FIRST\ndef f(x: str): return 0\n@METHOD\ndef f(x: Literal['a']): return 1",
        "f('a'); f('b')",
    ),
    "f.next": ("@FIRST\ndef f(x: object): return 0\n@METHOD\ndef f(x: int): return NEXT(x)", "f(1)"),
    "2,000 classes in turn": (
        f"{_PLAIN}\nvalues = [type('K', (), {{}})() for _ in range(2000)]",
        "for value in values: f(value, 1)",
    ),
}
_ITEMS: Final = 20_000


def _ratio(ours: Callable[[int], float], peer: Callable[[int], float]) -> float:
    """Each takes a number of calls, and gives their seconds."""
    count = max(1, int(0.02 / max(peer(3) / 3, 1e-7)))
    times = [(ours(count), peer(count)) for _ in range(2 * ROUNDS)]
    return min(pair[0] for pair in times) / min(pair[1] for pair in times)


def _timer(source: str, call: str, spellings: dict[str, str], file: str) -> Callable[[int], float]:
    for word, spelling in spellings.items():
        source = source.replace(word, spelling)
    # ovld reads the source of a method that calls the next one.
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    names: dict[str, Any] = {"generic": generic, "ovld": ovld.ovld, "call_next": ovld.call_next, "__name__": __name__}
    exec(compile(source, file, "exec"), names)
    timer = timeit.Timer(call, globals=names)
    timer.timeit(1)
    return timer.timeit


def _large_dict() -> float:
    @generic
    def size(x: dict[str, int]) -> int:
        return 0

    def loop(given: dict[str, int]) -> bool:
        for key, value in given.items():
            if not (isinstance(key, str) and isinstance(value, int)):
                return False
        return True

    items = {str(number): number for number in range(_ITEMS)}
    return _ratio(timeit.Timer(partial(size, items)).timeit, timeit.Timer(partial(loop, items)).timeit)


def _defining(count: int) -> float:
    def define() -> None:
        function = GenericFunction("f")
        for kind in kinds:

            def method(x: object) -> None: ...

            method.__annotations__["x"] = kind
            function.method(method)

    kinds = [type("K", (), {}) for _ in range(count)]
    return min(timeit.repeat(define, number=1, repeat=3))


def run() -> None:
    numbers = itertools.count()
    for name, (source, call) in _FORMS.items():
        ours = _timer(source, call, {"FIRST": "generic", "METHOD": "f.method", "NEXT": "f.next"}, f"<{next(numbers)}>")
        peer = _timer(source, call, {"FIRST": "ovld", "METHOD": "ovld", "NEXT": "call_next"}, f"<{next(numbers)}>")
        print(f"  {name:26}{_ratio(ours, peer):5.2f} × ovld")
    print(f"  dict[str, int] of {_ITEMS:,} items: {_large_dict():.2f} × a loop of isinstance")
    print(f"  defining 2,000 methods: {_defining(2000) / _defining(200):.1f} × defining 200")
