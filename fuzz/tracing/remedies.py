"""Ways out of a hang: the usual rewrites of a signature or a call, each timed and compared with the original."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Final, NamedTuple

import subtyping
from subtyping.syntax.signatures import as_method

from ..queries.editing import spelled_out, tidied
from ..queries.families import CONSTRUCT, Family, universe_of
from ..queries.templates import ANY, BELOW, BOTTOM, WHERE, Node, binder, depth, node, rewrite, walk
from ..targets.target import ANSWERED, Target

# A rewrite that takes longer than this has only put the hang off.
_QUICK_SECONDS: Final = 0.25
_KEPT_ELEMENTS: Final = 4
_LONG_TUPLE: Final = 8
_DEEP: Final = 8
_COVARIANT: Final = ("Tuple", "Union", "Vararg", BELOW)


class Remedy(NamedTuple):
    side: str  # `left` or `right`
    change: str
    code: str
    equivalent: bool  # or else wider
    seconds: float


def remedies(
    target: Target, family: Family, sides: dict[str, bool], limit: float = _QUICK_SECONDS, untie: bool = False
) -> Iterator[Remedy]:
    """The rewrites that are answered within `limit`. `sides` has those to rewrite, each with whether it is a signature.

    An overflow comes of a variable that ties arguments together, so `untie` also tries to cut each such tie.
    """
    parse = universe_of(family.universe, family.declarations).parse

    def join(members: tuple[Node, ...]) -> Node:
        try:
            head = functools.reduce(subtyping.typejoin, [parse(str(member)) for member in members]).head
        except subtyping.SubtypingError:  # a member has a variable
            return ANY
        return Node(head.name) if head else ANY

    for side, is_signature in sides.items():
        original = tidied(spelled_out(getattr(family, side)))
        tried = {original}
        for change, rewritten in [*_rewrites(original, join), *(_untied(original, is_signature) if untie else ())]:
            if (tree := tidied(rewritten)) in tried or tree == ANY:
                continue
            tried.add(tree)
            try:
                old, new = parse(str(original)), parse(str(tree))
                if not subtyping.is_subtype(old, new):
                    continue
                equivalent = subtyping.is_subtype(new, old)
            except subtyping.SubtypingError:
                continue
            tree = rewrite(tree, _compact)
            pair = {"left": ANY, "right": ANY} if family.operation == CONSTRUCT else {}
            pair = {"left": family.left, "right": family.right} | pair | {side: tree}
            reply = target.ask(replace(family, left=pair["left"], right=pair["right"]).at(1), _QUICK_SECONDS)
            seconds = reply.seconds + reply.build_seconds * (family.operation == CONSTRUCT)
            if reply.status == ANSWERED and seconds < limit:
                yield Remedy(side, change, as_method(new) if is_signature else str(tree), equivalent, seconds)


def _rewrites(tree: Node, join: Callable[[tuple[Node, ...]], Node]) -> Iterator[tuple[str, Node]]:
    dropped = _without_single_uses(tree)
    yield "drop each variable that is used once", dropped
    yield "a union bound in place of each union of variables", _with_union_bounds(tree)
    yield "widen each union", _in_covariant_places(dropped, lambda part: _widened(part, join))
    yield "a shorter tuple", _in_covariant_places(dropped, _shortened)
    yield "less nesting", _in_covariant_places(dropped, _flattened)


def _untied(tree: Node, is_signature: bool) -> Iterator[tuple[str, Node]]:
    """Each argument in turn gets variables of its own."""
    body, binders = _binders(tree)
    for position, element in enumerate(body.parts if body.head == "Tuple" else ()):
        if element.head != "Vararg" and any(part.head in binders for part in walk(element)):
            own = _without_single_uses(tidied(node(WHERE, node("Tuple", element), *binders.values())))
            inner, left = _binders(tidied(own))
            apart = node(WHERE, inner.parts[0], *left.values())
            row = node("Tuple", *body.parts[:position], tidied(apart), *body.parts[position + 1 :])
            place = f"argument {position}" if is_signature else f"element {position + 1}"
            yield f"untie {place} from the others", node(WHERE, row, *binders.values())


def _binders(tree: Node) -> tuple[Node, dict[str, Node]]:
    return (tree.parts[0], {part.parts[1].head: part for part in tree.parts[1:]}) if tree.head == WHERE else (tree, {})


def _in_covariant_places(tree: Node, rule: Callable[[Node], Node]) -> Node:
    if tree.head == WHERE:
        body, binders = _binders(tree)
        bounded = [
            binder(name, _in_covariant_places(old.parts[2], rule), old.parts[0]) for name, old in binders.items()
        ]
        return node(WHERE, _in_covariant_places(body, rule), *bounded)
    if tree.head in _COVARIANT and tree.children:
        tree = Node(tree.head, tuple([_in_covariant_places(part, rule) for part in tree.parts]))
    elif tree.children:
        tree = Node(tree.head, tuple([_in_covariant_places(p, rule) if p.head == BELOW else p for p in tree.parts]))
    return rule(tree)


def _without_single_uses(tree: Node) -> Node:
    body, binders = _binders(tree)
    uses = Counter(part.head for part in walk(tree))
    repeated = {inner.head for part in walk(tree) if part.head == "Vararg" for inner in walk(part)}
    once = {
        name for name, old in binders.items() if uses[name] == 2 and name not in repeated and old.parts[0] == BOTTOM
    }
    bounds = {Node(name): binders[name].parts[2] for name in once}

    def inlined(part: Node) -> Node:
        if part.children and part.head not in (*_COVARIANT, WHERE):
            return Node(part.head, tuple([node(BELOW, bounds[p]) if p in bounds else p for p in part.parts]))
        return ANY if part.head == "Union" and ANY in part.parts else bounds.get(part, part)

    return node(WHERE, _in_covariant_places(body, inlined), *binders.values())


def _with_union_bounds(tree: Node) -> Node:
    body, binders = _binders(tree)
    taken = {part.head for part in walk(tree)}
    added: list[Node] = []

    def bounded(part: Node) -> Node:
        if part.head != "Union" or not any(member.head in binders for member in part.parts):
            return part
        members = [binders[member.head].parts[2] if member.head in binders else member for member in part.parts]
        name = next(name for n in range(len(added) + 1, len(taken) + len(added) + 2) if (name := f"U{n}") not in taken)
        taken.add(name)
        added.append(binder(name, ANY if ANY in members else node("Union", *members)))
        return Node(name)

    return node(WHERE, _in_covariant_places(body, bounded), *binders.values(), *added)


def _widened(part: Node, join: Callable[[tuple[Node, ...]], Node]) -> Node:
    return join(part.parts) if part.head == "Union" and part.children else part


def _shortened(part: Node) -> Node:
    if part.head != "Tuple" or len(part.parts) < _LONG_TUPLE:
        return part
    rest = set(part.parts[_KEPT_ELEMENTS:])
    return node("Tuple", *part.parts[:_KEPT_ELEMENTS], node("Vararg", rest.pop() if len(rest) == 1 else ANY))


def _flattened(part: Node) -> Node:
    return Node(part.head) if part.head not in (*_COVARIANT, WHERE) and depth(part) > _DEEP else part


def _compact(part: Node) -> Node:
    """A run of equal elements at the end of a tuple, with its length."""
    elements = list(part.parts) if part.head == "Tuple" else []
    while len(elements) > 1 and elements[-2] == elements[-1]:
        elements.pop()
    count = Node(str(len(part.parts) - len(elements) + 1))
    if not elements or int(count.head) <= _KEPT_ELEMENTS:
        return part
    return (
        node("Tuple", *elements[:-1], node("Vararg", elements[-1], count))
        if elements[1:]
        else node("NTuple", count, *elements)
    )
