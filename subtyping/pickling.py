"""Pickles terms as flat lists, so that deep ones need no stack and loading interns them again.

A declared name travels by its key. A name of Julia's library is looked up where it is loaded, and
any other comes with its declaration, for a process that has not met it.
"""

import contextlib
import threading
from typing import Any, Final

from .errors import InvalidType
from .files import check_version
from .stack import with_deep_stack
from .syntax.declarations import DeclarationParser
from .syntax.evaluator import LIBRARY_KEY
from .syntax.scope import julia_library
from .syntax.tree import Apply, Literal, Name, TypeOf
from .terms import intern, values
from .terms.binding import subterms
from .terms.builtins import set_supertype, start_head
from .terms.nodes import Bound, Data, Head, Layout, Term, Tuple, Union, Value, Var, Where
from .terms.occurrences import Usage

FORMAT_VERSION: Final = 1
_lock: Final = threading.RLock()


def reduce(term: Term) -> tuple[Any, ...]:
    if term.variables:
        raise InvalidType(f"{term} has a free variable, so it cannot be pickled; bind it with `where`")
    return reduce_open(term)


def reduce_open(term: Term) -> tuple[Any, ...]:
    """Each free variable is loaded as a new one."""
    writer = _Writer()
    return load, (FORMAT_VERSION, writer.records, with_deep_stack(lambda: writer.write(term)))


class _Writer:
    def __init__(self) -> None:
        self.records: list[tuple[Any, ...]] = []
        self._numbers: dict[Term | Head, int] = {}

    def write(self, term: Term) -> int:
        for node in subterms(term, lambda node: node not in self._numbers):
            if type(node) is Data:
                self._write_head(node.head)
            if node not in self._numbers:
                self._add(node, (*self._label(node), [self._numbers[part] for part in node.parts]))
        return self._numbers[term]

    def _add(self, item: Term | Head, record: tuple[Any, ...]) -> None:
        self._numbers[item] = len(self.records)
        self.records.append(record)

    def _write_head(self, head: Head) -> None:
        if head in self._numbers:
            return
        if head.is_julias:
            self._add(head, ("known", head.key, []))
            return
        self._add(head, ("head", (head.key, head.name, head.abstract), [self.write(v) for v in head.parameters]))
        supertype = list(head.ancestors.values())[1]
        self.records.append(("supertype", self._numbers[head], [self.write(supertype)]))
        self.records.append(("layout", (self._numbers[head], int(head.layout)), []))

    def _label(self, node: Term) -> tuple[str, Any]:
        if type(node) is Data:
            return "data", self._numbers[node.head]
        if type(node) is Tuple:
            return "tuple", len(node.elements)
        if type(node) is Where:
            return "where", (node.name, int(node.usage))
        if type(node) is Value:
            return "value", (node.text, node.python)
        if type(node) is Bound:
            return "bound", node.index
        if type(node) is Var:
            return "variable", node.name
        assert type(node) is Union
        return "union", None


def load(version: int, records: list[tuple[Any, ...]], root: int) -> Term:
    """Pickles name this function, so it keeps its place and its arguments."""
    check_version("this pickle", version, FORMAT_VERSION)
    items: list[Any] = []
    new_heads = set()
    with _lock:
        for kind, label, numbers in records:
            parts = tuple([items[number] for number in numbers])
            item: Any = None
            if kind == "head":
                key, name, abstract = label
                item = Head.by_key.get(key)
                if item is None:
                    item = start_head(_head(name, abstract, parts, key))
                    new_heads.add(item)
            elif kind == "layout":
                items[label[0]].layout = Layout(label[1])
            elif kind == "supertype":
                if items[label] in new_heads:
                    set_supertype(items[label], parts[0])
            else:
                item = intern.data(items[label], parts) if kind == "data" else _item(kind, label, parts)
            items.append(item)
    result: Term = items[root]
    return result


def _head(name: str, abstract: bool, parameters: tuple[Any, ...], key: str) -> Head:
    """A pickle holds only the printed name, from which the path follows."""
    with contextlib.suppress(InvalidType):  # that of a Python class may be no Julia name
        match DeclarationParser(name).expression():
            case TypeOf(argument=Name(path=path)):
                return Head(name, abstract, parameters, key, path=path, is_function=True)
            case Name(path=path):
                return Head(name, abstract, parameters, key, path=path)
    return Head(name, abstract, parameters, key)


def _value(text: str) -> Term:
    """It is read again, since a pickle may hold another spelling, such as `0x1` for `0x01`."""
    with contextlib.suppress(InvalidType):
        match DeclarationParser(f"Val{{{text}}}").expression():
            case Apply(arguments=[Literal(value=value)]):
                return value
    return values.opaque(text)


def _item(kind: str, label: Any, parts: tuple[Term, ...]) -> Term | Head:
    if kind == "tuple":
        return intern.tuple_(parts[:label], *parts[label:])
    if kind == "where":
        return intern.where(parts[0], parts[1], parts[2], label[0], Usage(label[1]))
    if kind == "value":
        return _value(label[0])
    if kind == "bound":
        return intern.bound(label)
    if kind == "variable":
        return intern.new_variable(label, parts[0], parts[1])
    if kind == "union":
        return intern.union(parts)
    if label.startswith(LIBRARY_KEY):
        julia_library().find(DeclarationParser(label.removeprefix(LIBRARY_KEY)).name().path)
    if label not in Head.by_key:
        raise InvalidType(f"this pickle mentions {label}, which this release does not have")
    return Head.by_key[label]
