"""A union as Julia stores it: its first member, and the rest. Specificity and static parameters can tell."""

from . import intern
from .nodes import CONCRETE, Data, Layout, Term, Tuple, Value


def halves(union: Term) -> tuple[Term, Term]:
    first = min(union.parts, key=_rank)
    return first, intern.union([member for member in union.parts if member is not first])


def _rank(member: Term) -> tuple[object, ...]:
    """Plain types before `where`s, and among those singletons, then bits types, then all by module and name."""
    is_plain = type(member) in (Data, Tuple)
    return not is_plain, _layout(member), member.head is None, _name(member)


def _layout(member: Term) -> Layout:
    if not member.flags & CONCRETE or member.head is None:
        return Layout.BOXED
    return max(map(_layout, member.parts), default=Layout.SINGLETON) if type(member) is Tuple else member.head.layout


def _name(member: Term) -> list[str]:
    """The module and name of a type, and then those of its first parameters."""
    names = []
    for term in member, *intern.core(member).parts[:3]:
        if term.head and type(term) is not Value:
            names += ["Main", *term.head.path][-2:]
    return names
