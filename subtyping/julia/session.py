"""A Julia with packages loaded, which answers requests about their methods. session.jl is the other end."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from .exports import Export, ExportedMethod
from .installation import Julia, JuliaError
from .process import Died, Process, TimedOut

# Its kind, and then its fields.
Record = list[str]


@contextlib.contextmanager
def loading(julia: Julia, packages: Sequence[str], lifetime: float, *, by_name: bool = False) -> Iterator[Session]:
    """Julia starts to load at once, and the caller can work meanwhile. It may run for `lifetime` seconds.

    With `by_name`, no package is taken for a file or a folder.
    """
    try:
        process = Process(julia.launch("session", "names" if by_name else "any", *packages))
    except Died as error:
        raise JuliaError(f"cannot run {julia.program}: {error}") from None
    with contextlib.closing(process):
        yield Session(process, julia.program, lifetime)


def exported(julia: Julia, packages: Sequence[str], lifetime: float, functions: Sequence[str] = ()) -> Export:
    """`functions` are Base's, and all their methods come too."""
    with loading(julia, packages, lifetime) as session:
        session.ask("export")
        aliases = tuple(alias for _, alias in session.ask("extras", " ".join(functions)))
        return replace(session.export(), aliases=aliases, whole_functions=tuple(functions))


class Session:
    """It gathers the methods and declarations that the replies mention."""

    def __init__(self, process: Process, program: str, lifetime: float) -> None:
        self._process, self._program, self._lifetime = process, program, lifetime
        self._deadline = time.monotonic() + lifetime
        self.methods: dict[str, ExportedMethod] = {}  # by Julia's number for each
        self._declarations: list[str] = []
        self._greeting: list[Record] = []
        self.records: list[Record] = []  # of the latest reply, even one that was cut short

    def _reply(self, poll: Callable[[], None] = lambda: None) -> list[Record]:
        self.records = []
        with self._as_julia_errors():
            while (record := self._process.receive(self._deadline, poll=poll).get("record", [])) != ["done"]:
                match record:
                    case ["failure", reason]:
                        raise JuliaError(" ".join(reason.split()))
                    case ["declaration", text]:
                        self._declarations.append(f"{text}\n")
                    case ["method", number, owner, unguarded, module, file, line, signature]:
                        own, pirate = owner != "other", owner == "pirate"
                        names = tuple(unguarded.split()) if own else None
                        self.methods[number] = ExportedMethod(signature, module, file, int(line), own, pirate, names)
                    case _:
                        self.records.append(record)
        return self.records

    @contextlib.contextmanager
    def _as_julia_errors(self) -> Iterator[None]:
        try:
            yield
        except TimedOut:
            advice = "loading may itself hang. Raise --load-timeout to wait"
            raise JuliaError(f"Julia did not finish in {self._lifetime:g} s; {advice}") from None
        except Died as error:
            raise JuliaError(f"{self._program} failed: {error}") from None

    def greeting(self, kind: str) -> list[Record]:
        """The fields of the records of this kind that came with loading."""
        if not self._greeting:
            with self._as_julia_errors():
                self._process.greeting(self._deadline)
            self._greeting = self._reply()
        return [record[1:] for record in self._greeting if record[0] == kind]

    def ask(self, request: str, argument: str = "", poll: Callable[[], None] = lambda: None) -> list[Record]:
        """`poll` is called now and then until the reply is whole, and may raise."""
        self.greeting("julia")
        self._process.send({"request": request, "argument": argument})
        return self._reply(poll)

    def export(self) -> Export:
        """What has been mentioned so far."""
        [[version, packages, _]] = self.greeting("julia")
        absent = tuple(name for name, _ in self.greeting("absent"))
        methods = tuple(self.methods.values())
        return Export(version, tuple(packages.split(",")), "".join(self._declarations), methods, absent)
