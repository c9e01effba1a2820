"""The warm path of a call: from the classes of the arguments to the code to run."""

from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Final

from .. import native

Code = Callable[..., Any]
_ABSENT: Final = object()

# A `staticmethod` calls its function from C, so a call pays for no `__call__` frame and no `self`.
_Callable = staticmethod[..., Any] if TYPE_CHECKING else staticmethod


class Caller(_Callable):  # type: ignore[misc,valid-type]
    """Calls `caches[n][class 1]...[class n]`, or else what `resolve` gives for the arguments and the keywords.

    A call with a keyword that is in `names` goes to `resolve` each time.
    """

    def __init__(
        self, caches: list[Any], names: set[str], resolve: Callable[[tuple[Any, ...], dict[str, Any]], Code]
    ) -> None:
        unary, binary = caches[1:3]

        def call(first: Any = _ABSENT, second: Any = _ABSENT, /, *rest: Any, **keywords: Any) -> Any:
            if second is _ABSENT:
                if not (keywords or first is _ABSENT):
                    return (unary.get(type(first)) or resolve((first,), keywords))(first)
                arguments: tuple[Any, ...] = () if first is _ABSENT else (first,)
            elif rest:
                arguments = (first, second, *rest)
            else:
                try:
                    code = binary[type(first)][type(second)]
                except KeyError:
                    code = None
                if keywords:
                    if code is None or (names and not names.isdisjoint(keywords)):
                        code = resolve((first, second), keywords)
                    return code(first, second, **keywords)
                if code is None:  # outside the handler, so that a failed call shows no KeyError
                    code = resolve((first, second), keywords)
                return code(first, second)
            try:
                code = caches[len(arguments)]
                for argument in arguments:
                    code = code[type(argument)]
            except LookupError:
                code = None
            if code is None or (keywords and not names.isdisjoint(keywords)):
                code = resolve(arguments, keywords)
            return code(*arguments, **keywords)

        super().__init__(call)


def guarded(
    current: Callable[[], object], token: object, code: Code, resolve: Callable[[tuple[Any, ...], dict[str, Any]], Code]
) -> Code:
    """`code` for as long as `current()` is `token`, and from then on what `resolve` gives."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return (code if current() == token else resolve(arguments, keywords))(*arguments, **keywords)

    return call


if native.IS_IN_USE and not TYPE_CHECKING:
    from ..native import _speedups

    Caller, guarded = _speedups.Caller, _speedups.guarded


def remember(caches: list[Any], kinds: tuple[type, ...], code: Code) -> None:
    caches += [{} for _ in range(len(kinds) + 1 - len(caches))]
    if not kinds:
        caches[0] = code
        return
    level = caches[len(kinds)]
    for kind in kinds[:-1]:
        level = level.setdefault(kind, {})
    level[kinds[-1]] = code


def by_value(
    keys: list[tuple[int, Callable[[Any], object] | None]], resolve: Callable[[tuple[Any, ...]], Code]
) -> Code:
    """A second dispatch, for when the classes do not settle it. An argument with no key function is its own key."""
    cache: dict[object, Code] = {}
    key_of: Callable[[tuple[Any, ...]], object] = itemgetter(*[position for position, _ in keys])
    (position, first_key), *others = keys
    if first_key and not others:
        key_of = lambda arguments: first_key(arguments[position])  # noqa: E731
    elif any(key for _, key in keys):
        key_of = lambda arguments: tuple([key(arguments[n]) if key else arguments[n] for n, key in keys])  # noqa: E731

    def call(*arguments: Any, **keywords: Any) -> Any:
        key = key_of(arguments)
        code = cache.get(key)
        if code is None:
            code = cache[key] = resolve(arguments)
        return code(*arguments, **keywords) if keywords else code(*arguments)

    return call
