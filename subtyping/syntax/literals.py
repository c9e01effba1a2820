"""What the text of a number, a character or a string means. Both parsers ask here."""

import math
import re
from typing import Final

from ..errors import InvalidType
from ..terms import values
from ..terms.nodes import Value

# The names that stand for a value, where nothing else has that name.
CONSTANTS: Final = {
    **{text: values.from_python(value) for text, value in [("true", True), ("false", False), ("nothing", None)]},
    **{
        name + suffix: values.sized_float(float(name), f"Float{suffix or 64}")
        for name in ("NaN", "Inf")
        for suffix in ("", "16", "32", "64")
    },
}
_BITS_PER_DIGIT: Final = {"0x": 4, "0o": 3, "0b": 1}
_INT128_DIGITS: Final = 39
_ESCAPE: Final = re.compile(rb"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)", re.DOTALL)
_NAMED_ESCAPES: Final = dict(zip(b"ntrabfve", b"\n\t\r\a\b\f\v\x1b", strict=True))
# `Int32(1)`, and the way in which an export writes it.
_CONVERSION: Final = re.compile(r'(?:Core\.|Base\.)?(\w+)\(\s*([-\w.+]+)\s*\)|literal\("(\w+) ([-\w.+]+)"\)')


class BigInteger(InvalidType):
    """A literal that Julia reads as a `BigInt`, which is a value but can be no parameter."""

    def __init__(self) -> None:
        super().__init__("this number is too large for a type parameter")


def number(text: str) -> Value:
    """A numeric literal, with its sign. As in Julia, its form gives its type: `1`, `0x01`, `1.0`, `1f0`."""
    sign, digits = -1 if text.startswith("-") else 1, text.lstrip("+-").replace("_", "")
    if digits in CONSTANTS and digits.startswith("Inf"):
        return values.sized_float(sign * math.inf, CONSTANTS[digits].type_name)
    try:
        if digits[:2] in _BITS_PER_DIGIT and "p" not in digits:
            return _unsigned(digits, sign)
        if digits.isdecimal():
            if len(digits.lstrip("0")) > _INT128_DIGITS or not -(2**127) <= sign * int(digits) < 2**127:
                raise BigInteger
            return values.from_python(sign * int(digits))
        magnitude = float.fromhex(digits) if "p" in digits else float(digits.replace("f", "e"))
    except OverflowError:
        magnitude = math.inf
    except ValueError:
        raise InvalidType(f"{text[:40]} is not a number") from None
    type_name = "Float32" if "f" in digits and "p" not in digits else "Float64"
    if not math.isfinite(magnitude):
        raise InvalidType(f"this number is too large for a {type_name}")
    return values.sized_float(sign * magnitude, type_name)


def _unsigned(digits: str, sign: int) -> Value:
    """Leading zeros count towards the width, and a minus wraps around."""
    magnitude = int(digits, 0)
    bits = (len(digits) - 3) * _BITS_PER_DIGIT[digits[:2]] + max(1, int(digits[2], 16).bit_length())
    width = max(8, 1 << (bits - 1).bit_length())
    if width > 128:
        raise BigInteger
    return values.sized_integer(sign * magnitude % 2**width, f"UInt{width}")


def call(text: str) -> Value:
    """A literal in the form of a call. `Int32(1)` is a number, and anything else stays raw text."""
    match = _CONVERSION.fullmatch(text)
    name, argument = (match[1] or match[3], match[2] or match[4]) if match else ("", "")
    name = {"Int": "Int64", "UInt": "UInt64"}.get(name, name)
    if name in values.INTEGER_BITS and re.fullmatch(r"-?[0-9]{1,39}", argument):
        return values.sized_integer(int(argument), name)
    if name in values.FLOAT_CODES and re.fullmatch(r"-?(?:Inf|[0-9]+\.?[0-9]*(?:e-?[0-9]+)?)|NaN", argument):
        return values.sized_float(float(argument), name)
    if name in values.FLOAT_CODES and argument.lstrip("-") in (f"NaN{name[-2:]}", f"Inf{name[-2:]}"):
        return values.sized_float(float(argument[:-2]), name)
    return values.opaque(text)


def character(literal: str) -> Value:
    return values.character(unescaped(literal))


def unescaped(literal: str) -> str:
    """The contents of a string or character literal. `\\xe9` is one byte, and so is not `é`."""

    def meaning(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        if code[:1] in b"uU" and code[1:]:
            return chr(min(int(code[1:], 16), 0x10FFFF)).encode("utf-8", "surrogatepass")
        if code[:1] in b"01234567":
            return bytes([int(code, 8) % 256])
        return bytes([int(code[1:], 16) if code[1:] else _NAMED_ESCAPES.get(code[0], code[0])])

    return _ESCAPE.sub(meaning, literal[1:-1].encode("utf-8", "surrogatepass")).decode("utf-8", "surrogateescape")
