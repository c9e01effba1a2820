"""Tells whether a constructor returns its own type, as Julia does not make it."""

from typing import Final

from .grammar import Syntax

_THROWING: Final = ("throw", "error")
_BRANCHES: Final = ("elseif_clause", "else_clause")
_ENDING_IN_THEIR_VALUE: Final = ("compound_statement", "let_statement", "parenthesized_expression", "return_statement")


def builds_its_type(method: Syntax, callee: Syntax) -> bool:
    """True if each way out is `new`, another constructor of that very type, or an exception."""
    written = "".join(callee.text.split()).strip("()").removeprefix("::Type{")
    written = written[:-1] if "::Type{" in callee.text else written
    builders = {written, "new" + "".join(written.partition("{")[1:]), *_THROWING}
    inside = (
        [part for statement in method.parts[1:] for part in statement.walk()]
        if method.has(b"\n") or method.has(b";")
        else []
    )

    def builds(node: Syntax, follows_names: bool = True) -> bool:
        parts = node.parts
        if node.kind == "call_expression":
            return "".join(parts[0].text.split()) in builders
        if node.kind == "identifier" and follows_names:
            values = [
                part.parts[-1] for part in inside if part.kind == "assignment" and part.parts[0].text == node.text
            ]
            return bool(values) and all(builds(value, follows_names=False) for value in values)
        if node.kind == "if_statement":
            branches = [[part for part in parts if part.kind not in _BRANCHES][1:]]
            branches += [part.parts[part.kind == "elseif_clause" :] for part in parts if part.kind in _BRANCHES]
            return parts[-1].kind == "else_clause" and all(branch and builds(branch[-1]) for branch in branches)
        if node.kind == "ternary_expression":
            return all(map(builds, parts[1:]))
        return node.kind in _ENDING_IN_THEIR_VALUE and bool(parts) and builds(parts[-1])

    returns = [part for part in inside if part.kind == "return_statement"]
    return len(method.parts) > 1 and all(map(builds, [method.parts[-1], *returns]))
