"""Reads a type from text as people paste it: from a REPL, a stack trace, `methods` or a bug report."""

import re
from typing import Final

from ..files import without_decoration
from .lexer import END, NAME
from .parser import Parser
from .source import ParseError
from .tree import Expression

_LEAD_IN: Final = re.compile(
    r"""[\s\ufeff]*(?:(?:
        ```(?:julia[-\w]*|jldoctest)?[ ]*\n | `
      | julia> | In[ ]?\[\d*\]:
      | \[\d+\]                                            # a frame, or an entry of `methods`
      | \#[ ]1[ ]method[^\n]*\n
      | (?:ERROR:[ ]*)?(?:LoadError:[ ]*)*MethodError:(?:[ ]no[ ]method[ ]matching)?
      | Closest[ ]candidates[ ]are: | Candidates: | Possible[ ]fix,[ ]define
      | MethodInstance[ ]for | function(?=[ ])
    )\s*)*""",
    re.VERBOSE,
)
_REMARK: Final = re.compile(
    r"""\s*(?:
        \((?:alias[ ]for|singleton[ ]type[ ]of)[ ].*
      | \(repeats[ ]\d+[ ]times\).*
      | (?:;|`+|\Z)[\s`]*(?:\#[^\n]*\s*)*
    )\Z""",
    re.VERBOSE | re.DOTALL,
)
# After a signature: where it is defined, or the rest of the error that named it.
_LOCATION: Final = re.compile(r"\s*(?:@ |in \S+(?: at |\s*\Z)|at \S+:\d|is ambiguous|got unsupported keyword)")
_ADVICE: Final = re.compile(r"[ .]*\n\s*(?:(?:The|This|For|You|Closest|Use) |Stacktrace)")
_CONVERSION: Final = re.compile(r"Cannot `convert` an object of type\s+(.+?)\s+to an object of type\s+(.+)")
_BARE_FRAME: Final = re.compile(r"top-level scope|macro expansion|[^\s({]+\s+@ |#\S+\s*\Z")


def read_type(text: str, arguments_only: bool = False) -> tuple[Expression, str]:
    """The tree of a type or a signature, and the text that its places refer to.

    With `arguments_only`, the text is a signature whose function is left out of the type, and may
    be left out of the text: `(x::T, y) where T`.
    """
    text = without_decoration(text).replace("#unused#::", "_unused_::")
    if "Cannot `convert`" in text:
        text = _CONVERSION.sub(r"convert(::Type{\2}, ::\1)", text, count=1)
    lead_in = _LEAD_IN.match(text)
    if lead_in and lead_in[0].rstrip().endswith("]") and _BARE_FRAME.match(text, lead_in.end()):
        raise ParseError("this frame of the stack trace shows no signature", text, lead_in.end())
    parser = Parser(text, lead_in.end() if lead_in else 0)
    if "::" in (parser.token.kind, parser.peek().kind) and parser.token.kind in ("::", NAME):
        parser.skip_until("::")
        parser.advance()
    named = parser.at_signature()
    if arguments_only and named and parser.token.kind != "(":
        parser.name()
        named = False
    is_signature = named or (arguments_only and parser.token.kind == "(")
    tree = parser.signature(named) if is_signature else parser.expression()
    rest = text[parser.peek(-1).stop :]
    trailers = (_REMARK, _LOCATION, _ADVICE) if is_signature else (_REMARK,)
    if parser.token.kind != END and not any(trailer.match(rest) for trailer in trailers):
        parser.unexpected("the end of the type")
    return tree, text
