"""Finds the parts of a definition: the call that a method starts with, and the name of a type."""

from .grammar import Syntax

TYPE_DEFINITIONS = ("struct_definition", "abstract_definition", "primitive_definition")


def header_of(node: Syntax) -> Syntax | None:
    """The call that a method definition starts with, with its `where`s. None if this is no method definition."""
    if node.kind == "function_definition":
        return node.parts[0].parts[0] if node.parts[0].parts else node.parts[0]
    is_method = node.kind == "assignment" and _call_in(node.parts[0]).kind in CALLS
    return node.parts[0] if is_method else None


CALLS = ("call_expression", "binary_expression", "unary_expression", "comparison")


def _call_in(header: Syntax) -> Syntax:
    while header.kind in ("where", "typed_expression", "parenthesized_expression") and header.parts:
        header = header.parts[0]
    return header


def callee_of(header: Syntax) -> Syntax:
    call = _call_in(header)
    return call.parts[call.kind in ("binary_expression", "comparison")] if call.kind in CALLS else call


def name_of_type(node: Syntax) -> Syntax:
    head = node.parts[0].parts[0]
    while head.kind in ("comparison", "parametrized_type_expression", "parenthesized_expression"):
        head = head.parts[0]
    return head
