"""Writes the types in a stopped Julia as plain text, with a one-line stand-in for each type of a package."""

import re
import struct
from typing import Final

import subtyping
from subtyping.syntax.standins import flat_name

from ..queries import templates
from ..queries.editing import with_shorthand
from ..queries.families import universe_of
from ..queries.templates import ANY, BINDER, BOTTOM, WHERE, Node, node
from .heap import WORD, Heap

# A tree of more nodes than this has parts that are shared many times over, and is written with `let`.
_LARGEST_TREE: Final = 100_000
_SHARED_SIZE: Final = 30
# A type's tree, its size, and the addresses of its free variables.
_Spelled = tuple[Node, int, tuple[int, ...]]


class Speller:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._declarations: list[str] = []
        self._names: dict[int, str] = {}  # of type names and variables, by address
        self._taken = set[str]()
        self._values: dict[tuple[int, bytes], Node] = {}
        self._read: dict[int, _Spelled] = {}
        self._bindings: list[str] | None = None

    @property
    def declarations(self) -> str:
        return "".join(self._declarations)

    def tree(self, address: int) -> Node | None:
        """None if it is too large to write out."""
        tree, size = self._closed(address)
        return tree if size <= _LARGEST_TREE else None

    def mentions(self, whole: int, part: int) -> bool:
        """For a speller that has read nothing else."""
        self._type(whole)
        return part in self._read

    def outline(self, address: int) -> tuple[str, int]:
        """Its outer levels, and how many names it has when it is written out."""

        def cut(tree: Node, levels: int) -> Node:
            if not tree.children or tree.head in (WHERE, BINDER):
                return cut(tree.parts[0], levels) if tree.head == WHERE else tree
            parts = [cut(part, levels - 1) for part in tree.parts[:3]] if levels else []
            return Node(tree.head, (*parts, Node("…")) if len(parts) < len(tree.parts) else tuple(parts))

        tree, size = self._closed(address)
        return str(cut(tree, 2)), size

    def text(self, address: int) -> str:
        if tree := self.tree(address):
            return str(tree)
        plain, self._read, self._bindings = self._read, {}, []
        body, size = self._closed(address)
        bindings, self._read, self._bindings = ", ".join(self._bindings), plain, None
        return f"let {bindings}; {body} end" if size <= _LARGEST_TREE else "(too large to write out)"

    def _closed(self, address: int) -> tuple[Node, int]:
        """The runtime also asks about parts of types, whose variables are bound further out."""
        tree, size, free = self._type(address)
        while free:
            needed = {inner for variable in free for inner in self._binder(variable)[2]}
            variable = next((variable for variable in free if variable not in needed), free[0])
            tree, size, free = self._bound(variable, (tree, size, free))
        return tree, size

    def _type(self, address: int) -> _Spelled:
        if address not in self._read:
            tree, size, free = self._first_read(address)
            if self._bindings is not None and size > _SHARED_SIZE and not free:
                name = self._fresh("part")
                self._bindings.append(f"{name} = {tree}")
                tree, size = Node(name), 1
            self._read[address] = tree, size, free
        return self._read[address]

    def _first_read(self, address: int) -> _Spelled:
        heap, kind = self._heap, self._heap.kind(address)
        if kind == "TypeVar":
            return Node(self._variable(address)), 1, (address,)
        if kind == "Union":
            return self._applied("Union", self._members(address))
        if kind == "TypeofVararg":
            parts = [heap.field(address, "jl_vararg_t", part) for part in "TN"]
            return self._applied("Vararg", list(filter(None, parts))) if parts[0] else (node("Vararg", ANY), 2, ())
        if kind == "UnionAll":
            inner = address
            while heap.kind(inner) == "UnionAll":
                inner = heap.field(inner, "jl_unionall_t", "body")
            if heap.kind(inner) == "DataType" and self._wrapper(inner) == address:
                return Node(self._name(inner)), 1, ()
            body = self._type(heap.field(address, "jl_unionall_t", "body"))
            return self._bound(heap.field(address, "jl_unionall_t", "var"), body)
        if kind == "DataType":
            name, parameters = self._name(address), heap.items(heap.field(address, "jl_datatype_t", "parameters"))
            if name == "Tuple" and len(parameters) > 3 and len(set(parameters)) == 1:
                element, size, free = self._type(parameters[0])
                return node("NTuple", Node(str(len(parameters))), element), size + 2, free
            return self._applied(name, parameters) if parameters or name == "Tuple" else (Node(name), 1, ())
        return (BOTTOM if kind == "TypeofBottom" else self._value(address, kind)), 1, ()

    def _members(self, union: int) -> list[int]:
        members, waiting = [], [union]
        while waiting:
            if self._heap.kind(member := waiting.pop()) == "Union":
                waiting += [self._heap.field(member, "jl_uniontype_t", part) for part in "ba"]
            else:
                members.append(member)
        return members

    def _applied(self, head: str, addresses: list[int]) -> _Spelled:
        parts = [self._type(address) for address in addresses]
        free = tuple(dict.fromkeys(variable for part in parts for variable in part[2]))
        return Node(head, tuple([part[0] for part in parts])), 1 + sum(part[1] for part in parts), free

    def _binder(self, variable: int) -> _Spelled:
        bounds, size, free = self._applied("", [self._heap.field(variable, "jl_tvar_t", part) for part in ("lb", "ub")])
        return node(BINDER, bounds.parts[0], Node(self._variable(variable)), bounds.parts[1]), size, free

    def _bound(self, variable: int, body: _Spelled) -> _Spelled:
        binder, size, outer = self._binder(variable)
        inner, *binders = body[0].parts if body[0].head == WHERE else (body[0],)
        free = tuple(dict.fromkeys(other for other in (*outer, *body[2]) if other != variable))
        return with_shorthand(node(WHERE, inner, binder, *binders)), size + body[1], free

    def _fresh(self, hint: str) -> str:
        name = flat_name(hint, self._taken.__contains__)
        self._taken.add(name)
        return name

    def _variable(self, address: int) -> str:
        if address not in self._names:
            hint = self._heap.symbol(self._heap.field(address, "jl_tvar_t", "name"))
            self._names[address] = self._fresh("T" if hint.startswith("#") else hint)
        return self._names[address]

    def _wrapper(self, datatype: int) -> int:
        return self._heap.field(self._heap.field(datatype, "jl_datatype_t", "name"), "jl_typename_t", "wrapper")

    def _name(self, datatype: int) -> str:
        heap = self._heap
        key = heap.field(datatype, "jl_datatype_t", "name")
        if key not in self._names:
            name, path = heap.name_of(datatype), heap.module_path(heap.field(key, "jl_typename_t", "module"))
            count = heap.word(heap.field(datatype, "jl_datatype_t", "parameters"))
            if path == ["Core"] and name in ("Any", "Tuple", "Vararg"):
                self._names[key] = name
            elif path[0] in ("Core", "Base") and (shown := _in_library(".".join([*path, name]), count)):
                self._names[key] = name if shown == name and name not in self._taken else ".".join([*path, name])
                self._taken.add(name)
            elif path[0] in ("Core", "Base") and (function := _library_function(path, name)):
                self._names[key] = function
            else:
                self._stand_in(key, name, self._wrapper(datatype))
        return self._names[key]

    def _stand_in(self, key: int, name: str, wrapper: int) -> None:
        heap = self._heap
        is_function = name.startswith("#") and heap.kind(wrapper) == "DataType" and "#" not in name[1:]
        plain = self._fresh(name if re.search("[A-Za-z]", name) else "operator" if is_function else "Closure")
        self._names[key] = f"typeof({plain})" if is_function else plain
        if is_function:
            self._declarations.append(f"function {plain} end\n")
            return
        bindings, self._bindings, parameters = self._bindings, None, []
        while heap.kind(wrapper) == "UnionAll":
            parameters.append(str(self._binder(heap.field(wrapper, "jl_unionall_t", "var"))[0]))
            wrapper = heap.field(wrapper, "jl_unionall_t", "body")
        supertype = self._type(heap.field(wrapper, "jl_datatype_t", "super"))[0]
        abstract = heap.evaluate(f"((jl_typename_t *){key})->abstract", f"((jl_datatype_t *){wrapper})->abstract")
        heading = (
            plain
            + (f"{{{', '.join(parameters)}}}" if parameters else "")
            + (f" <: {supertype}" if supertype != ANY else "")
        )
        self._declarations.append(f"{'abstract type' if abstract else 'struct'} {heading} end\n")
        self._bindings = bindings

    def _value(self, address: int, kind: str) -> Node:
        """A value that the notation cannot spell becomes a symbol, the same one for equal values."""
        heap, own = self._heap, self._heap.type_of(address)
        if kind == "Tuple":
            kinds = [heap.name_of(part) for part in heap.items(heap.field(own, "jl_datatype_t", "parameters"))]
            if set(kinds) <= {"Int64", "Symbol"}:
                places = [(address + WORD * position, part) for position, part in enumerate(kinds)]
                items = [self._value(heap.word(at) if part == "Symbol" else at, part).head for at, part in places]
                return Node(f"({', '.join(items)}{',' * (len(items) == 1)})")
        text = self._literal(address, kind)
        if text and templates.is_atom(text):
            return Node(text)
        size = f"((jl_datatype_t *){own})->layout->size", f"((jl_datatype_t *){own})->size"
        key = own, text.encode() if text else heap.bytes(address, heap.evaluate(*size))
        return self._values.setdefault(key, Node(f":value{len(self._values) + 1}"))

    def _literal(self, address: int, kind: str) -> str | None:
        if kind == "Int64":
            return str(self._heap.word(address, signed=True))
        if kind in ("UInt8", "UInt16", "UInt32", "UInt64"):
            size = int(kind.removeprefix("UInt")) // 8
            return f"0x{self._heap.word(address, size):0{2 * size}x}"
        if kind == "Bool":
            return "true" if self._heap.word(address, 1) else "false"
        if kind == "Float64":
            [number] = struct.unpack("d", self._heap.bytes(address, WORD))
            return repr(number) if "n" not in repr(number) else None
        return f":{self._heap.symbol(address)}" if kind == "Symbol" else "nothing" if kind == "Nothing" else None


def _library_function(path: list[str], name: str) -> str | None:
    """The type of a function of Base, which is named after it with a `#` in front."""
    text = f"typeof({'.'.join(path)}.{name[1:] if name[1:].rstrip('!').isidentifier() else f':({name[1:]})'})"
    return text if name.startswith("#") and templates.is_atom(text) else None


def _in_library(qualified: str, count: int) -> str | None:
    """How our table of Julia's names prints this type, if it has it with so many parameters."""
    if not templates.is_atom(qualified):
        return None
    parse, names = universe_of("julia", "").parse, ", ".join(f"T{position}" for position in range(count))
    try:
        parse(f"{qualified}{{{names}}} where {{{names}}}" if count else qualified)
        return str(parse(qualified))
    except subtyping.InvalidType:
        return None
