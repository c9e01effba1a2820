"""Values that are parameters of types. Each has one spelling, which is its identity.

`0x1`, `0x01` and `UInt8(1)` are one value, spelled `0x01`. `1`, `true` and `1.0` are three.
"""

import math
import re
import struct
import unicodedata
from collections.abc import Sequence
from typing import Final

from ..errors import InvalidType, TooLarge
from ..limits import MAX_LITERAL
from . import intern
from .binding import subterms
from .nodes import Term, Value

INTEGER_BITS: Final = {f"{sign}Int{bits}": bits for sign in ("", "U") for bits in (8, 16, 32, 64, 128)}
# The code of each in `struct`.
FLOAT_CODES: Final = {"Float16": "e", "Float32": "f", "Float64": "d"}
# The last parameter of `Memory{T}`, and the only value of a struct in Julia's own types.
_MAIN_MEMORY: Final = "Core.AddrSpace{Core}(0x00)"
_PLAIN_SYMBOL: Final = re.compile(r"[^\W\d][\w!]*")
# As in Julia's `julia_charmap.h`.
_LOOK_ALIKES: Final = {0x025B: 0x03B5, 0x00B5: 0x03BC, 0x00B7: 0x22C5, 0x0387: 0x22C5, 0x2212: 0x002D, 0x210F: 0x0127}
_NOT_SYMBOLS: Final = ("true", "false")
_ESCAPES: Final = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}


def _value(text: str, python: object, type_name: str, is_opaque: bool = False) -> Value:
    if len(text) > MAX_LITERAL:
        raise TooLarge(f"this value is longer than the limit of {MAX_LITERAL:,} characters")
    return intern.value(text, python, type_name, is_opaque)


def quoted(text: str, quote: str = '"') -> str:
    """A Julia literal that holds exactly `text`, and can run nothing. A byte that is no UTF-8 is a lone surrogate."""

    def spelled(character: str) -> str:
        code = ord(character)
        if character == quote or (character == "$" and quote == '"'):
            return "\\" + character
        if character in _ESCAPES or character.isprintable():
            return _ESCAPES.get(character, character)
        if 0xDC80 <= code <= 0xDCFF:
            return f"\\x{code - 0xDC00:02x}"
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return quote + "".join(map(spelled, text)) + quote


def symbol(name: str) -> Value:
    is_plain = _PLAIN_SYMBOL.fullmatch(name) and name not in _NOT_SYMBOLS and normal_name(name) == name
    return _value(f":{name}" if is_plain else f"Symbol({quoted(name)})", name, "Symbol")


def character(text: str) -> Value:
    return _value(quoted(text, "'"), text, "Char")


def opaque(text: str) -> Value:
    """A literal that we do not interpret, equal only to the same text."""
    return _value(text, text, "", is_opaque=text != _MAIN_MEMORY)


def value_tuple(items: Sequence[Value]) -> Value:
    text = f"({items[0].text},)" if len(items) == 1 else f"({', '.join(item.text for item in items)})"
    return _value(text, tuple(item.python for item in items), "", any(item.is_opaque for item in items))


def sized_integer(number: int, type_name: str) -> Value:
    """Only an `Int64` can be a length, so the Python value of any other is its text."""
    bits, is_signed = INTEGER_BITS[type_name], type_name.startswith("Int")
    if not 0 <= number + (2 ** (bits - 1) if is_signed else 0) < 2**bits:
        raise InvalidType(f"this number does not fit in {type_name}")
    if is_signed and intern.integer(number).type_name == type_name:
        return intern.integer(number)
    text = f"{type_name}({number})" if is_signed else f"0x{number:0{bits // 4}x}"
    return _value(text, text, type_name)


def sized_float(number: float, type_name: str) -> Value:
    """The nearest float of that type, in the fewest digits that give it back."""

    def rounded(exact: float) -> float:
        code = f"={FLOAT_CODES[type_name]}"
        try:
            return float(struct.unpack(code, struct.pack(code, exact))[0])
        except OverflowError:
            return math.inf

    if not math.isfinite(number):
        text = {"inf": "Inf", "-inf": "-Inf", "nan": "NaN"}[repr(number)] + type_name[-2:].replace("64", "")
    elif math.isinf(nearest := rounded(number)):
        raise InvalidType(f"this number is too large for a {type_name}")
    else:
        shortest = next(short for count in range(17) if rounded(short := float(f"{nearest:.{count}e}")) == nearest)
        digits, _, exponent = repr(shortest).partition("e")
        digits += "" if "." in digits else ".0"
        text = f"{digits}e{int(exponent)}" if exponent else digits
        text = {"Float16": f"Float16({text})", "Float32": f"{digits}f{int(exponent or 0)}"}.get(type_name, text)
    return _value(text, number if type_name == "Float64" else text, type_name)


def from_python(python: object) -> Value:
    """The value for a bool, an int, a float, None, a str (a symbol) or a tuple of those."""
    if isinstance(python, bool):
        return intern.value("true" if python else "false", python, "Bool")
    if isinstance(python, int):
        if not -(2**127) <= python < 2**127:
            raise InvalidType("an integer parameter must fit in 128 bits")
        return intern.integer(int(python))
    if isinstance(python, float):
        return sized_float(float(python), "Float64")
    if python is None:
        return intern.value("nothing", None, "Nothing")
    if isinstance(python, str):
        return symbol(str.__str__(python))  # a subclass, such as an enum, may print otherwise
    if isinstance(python, tuple):
        return value_tuple([from_python(item) for item in python])
    raise InvalidType(f"a Python {type(python).__name__} cannot be a type parameter")


def normal_name(name: str) -> str:
    """A name as Julia reads it, to which the micro sign `µ` and the Greek `μ` are one letter."""
    return name if name.isascii() else unicodedata.normalize("NFC", name).translate(_LOOK_ALIKES)


def opaque_literal(*terms: Term) -> Value | None:
    """A literal in these types that must not be written as code, if there is one."""
    return next((node for term in terms for node in subterms(term) if type(node) is Value and node.is_opaque), None)
