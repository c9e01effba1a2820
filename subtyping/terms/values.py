"""Value parameters, each with one canonical Julia spelling."""

import math
import re

from ..errors import InvalidType
from . import intern
from .nodes import Value

_PLAIN_SYMBOL = re.compile(r"[^\W\d][\w!]*")
_NOT_SYMBOLS = ("true", "false")
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}


def quoted(text: str, quote: str = '"') -> str:
    """A Julia literal that holds exactly `text`, and can run nothing."""

    def spelled(character: str) -> str:
        if character == quote or (character == "$" and quote == '"'):
            return "\\" + character
        if character in _ESCAPES or character.isprintable():
            return _ESCAPES.get(character, character)
        return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"

    return quote + "".join(map(spelled, text)) + quote


def symbol(name: str) -> Value:
    plain = _PLAIN_SYMBOL.fullmatch(name) and name not in _NOT_SYMBOLS
    return intern.value(f":{name}" if plain else f"Symbol({quoted(name)})", name)


def character(text: str) -> Value:
    return intern.value(quoted(text, "'"), text)


def opaque(text: str) -> Value:
    """A literal that we do not interpret, equal only to the same text."""
    return intern.value(text, text)


def value_tuple(items: list[Value]) -> Value:
    text = ", ".join(item.text for item in items) + ("," if len(items) == 1 else "")
    return intern.value(f"({text})", tuple(item.python for item in items))


def _float_text(number: float) -> str:
    if not math.isfinite(number):
        return {"inf": "Inf", "-inf": "-Inf", "nan": "NaN"}[repr(number)]
    digits, _, exponent = repr(number).partition("e")
    return digits + ("" if "." in digits else ".0") + (f"e{int(exponent)}" if exponent else "")


def from_python(python: object) -> Value:
    """The value for a bool, an int, a float, None, a str (a symbol) or a tuple of those."""
    if isinstance(python, bool):
        return intern.value("true" if python else "false", python)
    if isinstance(python, int):
        if not -(2**127) <= python < 2**127:
            raise InvalidType("an integer parameter must fit in 128 bits")
        return intern.integer(int(python))
    if isinstance(python, float):
        return intern.value(_float_text(float(python)), float(python))
    if python is None:
        return intern.value("nothing", None)
    if isinstance(python, str):
        return symbol(str.__str__(python))  # a subclass, such as an enum, may print otherwise
    if isinstance(python, tuple):
        return value_tuple([from_python(item) for item in python])
    raise InvalidType(f"a Python {type(python).__name__} cannot be a type parameter")
