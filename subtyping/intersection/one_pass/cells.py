"""The variables of the pass, and terms that are read through them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from ... import tuning
from ...terms.intern import ANY, BOTTOM
from ...terms.nodes import Bound, Data, Term, Tuple, Where
from ...terms.occurrences import Usage


class Cell:
    """A variable of either side. One with a `value` is gone from the result."""

    __slots__ = ("binder", "is_diagonal", "lower", "serial", "uppers", "value")

    def __init__(self, binder: Where, outer: Scope, serial: int) -> None:
        self.binder, self.is_diagonal, self.serial = binder, binder.usage > Usage.ONCE, serial
        self.lower: Ref = binder.lower, outer
        self.uppers: list[Ref] = [] if binder.upper is ANY else [(binder.upper, outer)]
        self.value: Ref | None = None

    def places(self) -> list[int]:
        """The parts of the binder's core that name it, by position."""
        bit, inner = 1, self.binder.body
        while type(inner) is Where:
            bit, inner = bit << 1, inner.body
        return [position for position, part in enumerate(inner.parts) if part.loose & bit]

    def is_lone(self) -> bool:
        """Whether it has no value and one use, as a parameter, in a place that the pass comes to only once."""
        term, bit, is_parameter = self.binder.body, 1, False
        while type(term) is not Bound:
            is_where = type(term) is Where
            places = [n for n, part in enumerate(term.parts) if part.loose & bit << (is_where and n == 2)]
            if len(places) != 1 or (is_parameter and type(term) is not Data):
                return False
            if (type(term) is Tuple and places[0] >= len(term.elements)) or (is_where and not places[0]):
                return False
            term, bit, is_parameter = term.parts[places[0]], bit << (is_where and places[0] == 2), type(term) is Data
        return is_parameter and not self.value and self.binder.lower is BOTTOM

    def is_of_one_element(self) -> bool:
        core, places = self.binder.core, self.places()
        return type(core) is not Tuple or (len(places) < 2 and len(core.elements) not in places)


# The variables around a term, innermost first.
Scope = tuple[Cell, ...]
Ref = tuple[Term, Scope]


@dataclass(slots=True)
class Row:
    elements: list[Row | Ref]
    tail: Ref | None
    length: Ref | None

    @property
    def rest(self) -> list[Row | Ref]:
        return [ref for ref in (self.tail, self.length) if ref]


class NeedsTheGeneral(Exception):
    pass


def give_up() -> NoReturn:
    raise NeedsTheGeneral


def resolved(ref: Ref) -> Ref:
    while type(term := ref[0]) is Bound and (value := ref[1][term.index].value):
        ref = value
    return ref


def cell_of(ref: Ref) -> Cell | None:
    return ref[1][term.index] if type(term := ref[0]) is Bound else None


def cells_in(found: list[Row | Ref], cells: dict[Cell, None] | None = None, depth: int = 0) -> dict[Cell, None]:
    """The variables that are left in these, each after those in its bounds."""
    cells = {} if cells is None else cells
    if depth > tuning.LONGEST_CHAIN:
        give_up()
    for part in found:
        if isinstance(part, Row):
            cells_in([*part.elements, *part.rest], cells, depth)
            continue
        mask, scope = part[0].loose, part[1]
        while mask:
            index = mask.bit_length() - 1
            mask, cell = mask ^ 1 << index, scope[index]
            if cell.value:
                if cell.value[0].loose:
                    cells_in([cell.value], cells, depth + 1)
            elif cell not in cells:
                if cell.lower[0].loose or (cell.uppers and (cell.uppers[0][0].loose or len(cell.uppers) > 1)):
                    cells_in([cell.lower, *cell.uppers], cells, depth + 1)
                cells[cell] = None
    return cells
