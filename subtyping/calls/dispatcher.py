"""The cold path of a call: chooses its code, and leaves that where the warm path finds it."""

from __future__ import annotations

import abc
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ..dispatch.methods import DispatchError, Method, NoMethodError
from ..errors import InvalidType, TooLarge
from ..limits import MAX_MEMO
from ..terms.build import make_tuple
from . import calling, values
from .calling import Cache, Code, Resolve
from .definitions import Annotated
from .methods import Methods
from .patterns import Pattern, classes_in
from .readings import Demand
from .selection import Call

_Values = tuple[Any, ...]
_Names = tuple[str, ...]


class Dispatcher:
    """For the calls of a generic function; or, with `after`, for those of `next` in one of its methods."""

    def __init__(
        self,
        methods: Methods,
        fallback: Callable[[_Values, _Names], Code | None],
        after: Annotated | Method | None = None,
    ) -> None:
        """`fallback` may have code for a call that no method takes."""
        self._methods, self._fallback, self._after = methods, fallback, after
        self.cache = Cache()
        self.asked_of_the_first: Sequence[Pattern] = ()
        self.on_change: Callable[[], None] = self.forget
        self._demands: dict[tuple[int, _Names], list[Demand]] = {}
        self._version = 0
        self._token: object = None  # that of the ABCs when calls were cached, if a method names one

    def forget(self) -> None:
        with self._methods.lock:
            self._version += 1
            self.cache.clear()
            self._demands, self._token = {}, None

    def demands(self, count: int, names: _Names) -> list[Demand]:
        """`count` is that of all the values."""
        if self._methods.read_again() or self._token not in (None, abc.get_cache_token()):
            self.on_change()
        known = self._demands  # which a change replaces
        if (count, names) not in known:
            patterns = [p for m in self._methods.annotated() for p in m.patterns_for(count - len(names), names) or ()]
            if any(isinstance(kind, abc.ABCMeta) for pattern in patterns for kind in classes_in(pattern)):
                self._token = abc.get_cache_token()
            known[count, names] = self._methods.demands(count - len(names), names, self.asked_of_the_first)
        return known[count, names]

    def code_for(self, given: _Values, names: _Names) -> Code:
        """For these very values. Nothing is cached."""
        return self._choose(self.demands(len(given), names), given, names)

    def resolve(self, given: _Values, names: _Names) -> Code:
        version = self._version
        demands, token = self.demands(len(given), names), self._token
        keys = [(n, demands[n].key_function(type(v))) for n, v in enumerate(given) if demands[n].varies(type(v))]
        code = self._code(demands, keys, given, names)
        if token is not None:
            code = calling.guarded(abc.get_cache_token, token, code, self.resolve)
        with self._methods.lock:
            if version == self._version:  # or else a method has come or gone meanwhile
                self.cache.remember(given, names, code)
        return code

    def _code(
        self, demands: list[Demand], keys: list[tuple[int, Callable[[Any], object]]], given: _Values, names: _Names
    ) -> Code:
        """For all values of these classes. Each key that they do not settle gets a switch."""
        if not keys:
            return self._choose(demands, given, names)
        (position, key), table = keys[0], dict[Hashable, Code]()
        return calling.switch(position, key, table, self._filling(table, demands, keys))

    def _filling(
        self, table: dict[Hashable, Code], demands: list[Demand], keys: list[tuple[int, Callable[[Any], object]]]
    ) -> Resolve:
        def resolve(given: _Values, names: _Names) -> Code:
            if len(table) > MAX_MEMO:  # keys of values have no end, as classes do
                table.clear()
            position, key = keys[0]
            found = key(given[position])
            table[found] = code = self._code(demands, keys[1:], given, names)
            return code

        return resolve

    def _choose(self, demands: list[Demand], given: _Values, names: _Names) -> Code:
        try:
            call = Call([demand.read(value) for demand, value in zip(demands, given, strict=True)], names, given)
        except RecursionError:
            raise InvalidType("an argument holds itself, or is nested too deep for its recursive annotation") from None
        try:
            return self._methods.code_of(self._methods.choose(call, self._after), call)
        except DispatchError as error:
            if isinstance(error, NoMethodError) and (code := self._fallback(given, names)):
                return code
            raise self._in_full(given[: call.count]) or error from None

    def _in_full(self, arguments: _Values) -> DispatchError | None:
        """The table's error with the whole type of each argument, and not only the part that was asked about."""
        try:
            if not self._methods.annotated() and self._after is None:
                self._methods.table.lookup(make_tuple([values.typeof(value) for value in arguments]))
        except DispatchError as error:
            return error
        except (TooLarge, InvalidType):
            pass
        return None
