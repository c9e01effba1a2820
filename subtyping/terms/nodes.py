"""The node classes of a term, and the facts that each node caches.

Binders are locally nameless: under a `Where` its variable is a de Bruijn `Bound`, and opening the
binder puts a `Var` in its place. Only `intern` makes nodes, so equal structure is one object and
nodes compare and hash by identity.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Final
from weakref import WeakValueDictionary

from ..errors import InvalidType
from .occurrences import Occurrences, Usage

# Facts about a node, as bits of `Term.flags`. These hold if they hold of any part:
UNKNOWN: Final = 1  # mentions a right-side variable, whose value the solver has yet to choose
COUNTS: Final = 2  # mentions a right-side variable that the diagonal rule may apply to
NARROWED: Final = 4  # mentions a variable that stands for one member of its upper bound
IRREGULAR: Final = 8  # has a union, `where`, Vararg or variable, so another spelling may equal it
ENGINE_ONLY: Final = 256  # has an `Offset`, which no Julia text spells
INHERITED: Final = UNKNOWN | COUNTS | NARROWED | IRREGULAR | ENGINE_ONLY
# These hold if they hold in covariant position, outside any Vararg:
SPLITS: Final = 16  # a union can be split here
CHOICES: Final = 32  # a union can be split here, or in the upper bound of a variable here
OPENS: Final = 64  # on the left side, this brings in a variable of its own
COVARIANT: Final = SPLITS | CHOICES | OPENS
CONCRETE: Final = 128  # Julia's `isconcretetype`


class Services:
    """What terms need from the layers above. `subtyping/__init__.py` fills these in, once."""

    show: Callable[[Term], str]
    reduce: Callable[[Term], tuple[Any, ...]]
    is_subtype: Callable[[Term, Term], bool]
    maximal: Callable[[list[Term]], list[Term]]


class Layout(IntEnum):
    """How Julia stores the values of a type, which decides its place in a union."""

    SINGLETON = 0
    BITS = 1
    BOXED = 2


def _refuse_change(self: object, name: str, value: object = None) -> None:
    raise AttributeError(f"a type is immutable, so its `{name}` cannot be changed")


class Head:
    """A declared name such as `Array`. Two declarations are two heads, whatever their names."""

    __slots__ = (
        "__weakref__",
        "abstract",
        "ancestors",
        "is_function",
        "is_julias",
        "key",
        "layout",
        "name",
        "origin",
        "parameters",
        "passes",
        "path",
        "wrapper",
    )
    by_key: Final[WeakValueDictionary[str, Head]] = WeakValueDictionary()

    def __init__(
        self,
        name: str,
        abstract: bool,
        parameters: tuple[Var, ...] = (),
        key: str = "",
        *,
        path: tuple[str, ...] = (),
        is_function: bool = False,
        is_julias: bool = False,
    ) -> None:
        self.name = name  # as it is printed: `Set`, or `typeof(sin)`
        self.path = path or (name,)  # its modules, and its own name or its function's: ("Base", "sin")
        self.is_function = is_function  # whether it is the type of a named function
        self.is_julias = is_julias  # whether it comes with Julia, so that nobody has to declare it
        self.abstract = abstract
        self.parameters = parameters
        self.layout = Layout.BOXED
        # Names this declaration in every process, so that a pickle finds it again.
        self.key = key or os.urandom(12).hex()
        # This head and each one above it, nearest first, applied to `parameters`.
        self.ancestors: dict[Head, Term] = {}
        # For each parameter of an ancestor: its position among ours, or a term that has ours as bound variables.
        # An ancestor is left out if one of them is in a union, a Vararg or a `where`.
        self.passes: dict[Head, tuple[int | Term, ...]] = {}
        # What the bare name means: the head under a `where` for each parameter.
        self.wrapper: Term
        # The scope that declared it, where examples of its subtypes can be found.
        self.origin: object = None
        Head.by_key[self.key] = self

    @staticmethod
    def of_core(name: str, abstract: bool) -> Head:
        """One of the few that every universe has."""
        return Head(name, abstract, key=f"core:{name}", path=("Core", name), is_julias=True)

    def __setattr__(self, name: str, value: object) -> None:
        # The native path reads these three unchecked.
        if name in ("ancestors", "passes", "wrapper") and hasattr(self, name):
            _refuse_change(self, name)
        object.__setattr__(self, name, value)

    __delattr__ = _refuse_change


class Term:
    """A Julia type, or a value used as a parameter. `str()` gives Julia's syntax."""

    __slots__ = (
        "__weakref__",
        "depth",
        "flags",
        "head",
        "key",
        "level",
        "loose",
        "parts",
        "size",
        "uses",
        "variables",
    )

    key: Hashable  # what it is interned by
    parts: tuple[Term, ...]
    head: Head | None  # the name that it applies, seen through any `where`
    flags: int
    variables: frozenset[Var]  # the free ones, and those in their bounds
    level: int  # the highest level among `variables`
    loose: int  # mask of the de Bruijn indices that point outside this node
    uses: Occurrences
    size: int  # nodes, counted as a tree
    depth: int

    if not TYPE_CHECKING:  # `intern` assigns the fields, while a node is still a draft
        __setattr__ = __delattr__ = _refuse_change

        def __new__(cls, *arguments, **keywords):
            raise TypeError("a term comes from `parse`, `apply` or another constructor")

    def __str__(self) -> str:
        return Services.show(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        import html

        return f"<code>{html.escape(str(self))}</code>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Services.reduce(self)

    def __copy__(self) -> Term:
        return self

    def __deepcopy__(self, memo: object) -> Term:
        return self


class Value(Term):
    """A parameter that is not a type. Its canonical text is its identity, so 1, true and 1.0 differ."""

    __slots__ = ("is_opaque", "python", "text", "type_name")
    text: str
    python: object
    type_name: str  # such as `Int64` or `Symbol`; empty for a tuple, and if it is not known
    # Whether it is, or holds, a literal that we keep as raw text. That text may be any code, so it is never written as
    # code.
    is_opaque: bool


class Data(Term):
    """A head applied to all of its parameters, which are `parts`."""

    __slots__ = ()
    head: Head


class Tuple(Term):
    """Fixed `elements`, then a Vararg of `tail` if there is one, of `length` if that is given."""

    __slots__ = ("elements", "length", "tail")
    elements: tuple[Term, ...]
    tail: Term | None
    length: Term | None


class Union(Term):
    """No members (`Union{}`) or at least two, in structural order."""

    __slots__ = ()


class Where(Term):
    """`body where lower <: T <: upper`. The name is a hint for printing, and no part of identity."""

    __slots__ = ("body", "core", "is_twin", "lower", "name", "namings", "upper", "usage")
    lower: Term
    upper: Term
    body: Term
    core: Term  # the body under this binder and those directly inside it
    usage: Usage
    name: str
    namings: tuple[tuple[str, ...], ...]  # that texts gave to this variable and those directly inside it
    is_twin: bool  # whether it is kept apart from an equal type by its names, which must then all be printed


class Bound(Term):
    """The variable of the `index`-th enclosing `Where`."""

    __slots__ = ("index",)
    index: int


class Var(Term):
    """A free variable. On the left it stands for every type in its bounds, on the right for some."""

    __slots__ = ("lower", "name", "origin", "role", "serial", "upper", "usage")
    lower: Term
    upper: Term
    usage: Usage
    role: int
    serial: int
    origin: Var | None  # the variable that this one narrows
    name: str


# The roles of a `Var`.
RIGID: Final = 0  # left side: universally quantified
FLEXIBLE: Final = 1  # right side: existentially quantified
PINNED: Final = 2  # a right-side variable whose value is known, which is both of its bounds


class Offset(Term):
    """The length `base + count`, which only the engines make. With base `Any`: at least `count`."""

    __slots__ = ("base", "count")
    base: Term
    count: int


def require_type(term: Term, role: str) -> Term:
    if type(term) is Value:
        raise InvalidType(f"{role} must be a type, not the value {term.text}")
    return term


def rename_for_printing(node: Where | Var, name: str) -> None:
    """A name is no part of a term's identity, and is all that may change in one."""
    object.__setattr__(node, "name", name)


def remember_namings(binder: Where, namings: tuple[tuple[str, ...], ...]) -> None:
    object.__setattr__(binder, "namings", namings)
