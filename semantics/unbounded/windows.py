"""Cutting a state into the part that its next steps look at and the excess.

Going into a call the excess becomes holes, so that one call stands for all heights of a counter or a stack. Coming
out, it becomes the parts of a draw, so that one *shape* stands for all amounts that the call may have added.
"""

import math
from collections.abc import Callable, Set
from typing import Any

from pcoh.algebra.chains.states import RETURN, State
from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.unbounded.flow import Slot
from pcoh.semantics.unbounded.machine import SymbolicMachine, TooLarge, variables
from pcoh.semantics.unbounded.symbolic import (
    EXPECT,
    HERE,
    HOLE,
    PART,
    PLUG,
    YIELD,
    Affine,
    Draw,
    Nat,
    Need,
    Open,
    Var,
    affine,
    number,
    split,
)

# A sum of more draws than this is a stack of them.
_MOST_DRAWS = 3
# Each residue of a counter is a state of its own.
_LONGEST_STRIDE = 64
_DEEPEST_WINDOW = 24
_DEEPEST_PLAIN = 4
_VALUES = frozenset({int, Affine, Var, Cell, Open})

# Given a value, its slot, its depth in data, and the head that returns it if one does: what replaces it, or None.
type Visit = Callable[[Any, Slot, int, Any], Any]


class Windows:
    def __init__(self, machine: SymbolicMachine) -> None:
        self.machine = machine
        self.flow = machine.flow
        self._slots: dict[tuple[Any, int], list[Slot]] = {}

    def slots(self, head: Any, count: int) -> list[Slot]:
        if (head, count) not in self._slots:
            site = self.machine.site_of.get(head)
            places = site.variables if site else [(head, position) for position in range(count)]
            self._slots[head, count] = [self.flow.slots[place] for place in places[:count]]
        return self._slots[head, count]

    def rewrite(self, state: State, visit: Visit) -> State:
        head = state[0]
        parts = [head]
        for part, slot in zip(state[1:], self.slots(head, len(state) - 1), strict=True):
            if part.__class__ is tuple and part:
                part = self.rewrite(part, visit)
            elif part.__class__ in _VALUES and (head is not EXPECT or len(parts) > 1):
                part = self._value(part, slot, 0, head if head is RETURN or head is YIELD else None, visit)
            parts.append(part)
        return tuple(parts)

    def _value(self, value: Any, slot: Slot, depth: int, returned: Any, visit: Visit) -> Any:
        if (new := visit(value, slot, depth, returned)) is not None:
            return new
        if value.__class__ is not Open:
            deepest = max(_DEEPEST_PLAIN, min(slot.width, _DEEPEST_WINDOW) if slot.growing else 0)
            if value.__class__ is not Cell or depth >= deepest:
                return value
        tag, *fields = value.parts
        for position, (field, own) in enumerate(zip(fields, self.slots(tag, len(fields)), strict=True)):
            if field.__class__ is int or field.__class__ is Affine:
                fields[position] = self._value(field, own, 0, returned, visit)
            elif field.__class__ in _VALUES and (tag is not PLUG or position):
                fields[position] = self._value(field, slot, depth + (tag is not PLUG), returned, visit)
        return self.machine.build((tag, *fields))

    def learn(self, state: State, step: Callable[[State], object]) -> bool:
        """Widens the windows that a blocked step looks through, and says whether the search so far relied on them."""

        def probe(value: Any, slot: Slot, depth: int, returned: Any) -> Any:
            if value.__class__ is Affine:
                factor = math.gcd(*(k for _, k in value.terms))
                return number(Var(HOLE, 0, (slot, value.constant, factor)), factor, value.constant)
            hidden = value.__class__ is Var or (value.__class__ is Open and value.parts[0] is PLUG)
            return Var(HOLE, 1, (slot, depth, 1)) if hidden else None

        stale = False
        try:
            step(self.rewrite(state, probe))
        except Need as need:
            for variable, k in need.terms:
                slot, shown, factor = variable.part
                width, stride = slot.width, slot.stride
                if need.modulus == 1:
                    width = max(width, shown - -need.deficit * factor // k if need.deficit < math.inf else math.inf)
                elif slot.growing:
                    stride = math.lcm(stride, factor * need.modulus // math.gcd(k, need.modulus))
                if variable.serial and shown >= _DEEPEST_WINDOW:
                    raise TooLarge from None
                if stride <= _LONGEST_STRIDE and (width, stride) != (slot.width, slot.stride):
                    slot.width, slot.stride, stale = width, stride, stale or slot.used
        return stale

    def hide(self, state: State, outside: Set[Draw], opened: Draw | None) -> tuple[State, dict[Var, Any]]:
        """The state with its excess as holes of negative serial numbers, and what each of those hides.

        Growing slots are cut, and those that hold a draw that is about to be `opened`. A draw that also
        occurs `outside` the state stays there, and counts as a hole.
        """
        cut = _Hiding(self, outside, opened)
        return cut.apply(state), cut.taken

    def shape(self, state: State) -> tuple[State, tuple[Any, ...]]:
        """A state that returns or is blocked, with its excess as parts, and the value of each part."""
        cut = _Shaping(self)
        shape = cut.apply(state)
        return (RETURN, shape[1]) if shape[0] is YIELD else shape, tuple(cut.taken.values())


class _Cut:
    """A draw is never on both sides of a cut: one that stays anywhere is `pinned`, and stays everywhere."""

    def __init__(self, windows: Windows) -> None:
        self.windows = windows
        self.pinned: set[Draw] = set()
        self.taken: dict[Var, Any] = {}

    def apply(self, state: State) -> State:
        while True:
            self.taken = {}
            kept = self.windows.rewrite(state, self.visit)
            if not self.taken:
                return kept
            both = {x[:2] for x in variables(kept)}.intersection(
                x[:2] for x in variables(tuple(self.taken.values())) if self.is_own(x)
            )
            if not both:
                return kept
            self.pinned |= both

    def visit(self, value: Any, slot: Slot, depth: int, returned: Any) -> Any:
        raise NotImplementedError

    def is_own(self, variable: Var) -> bool:
        return variable.is_drawn

    def is_loose(self, variable: Var) -> bool:
        return self.is_own(variable) and variable[:2] not in self.pinned

    def is_recursive(self, value: Any) -> bool:
        return value.__class__ is Var or value.parts[0] is PLUG or value.parts[0] in self.windows.flow.recursive

    def excess(self, n: Nat, slot: Slot) -> tuple[int, list[tuple[Var, int]]]:
        """The constant and the draws that lie past the window."""
        constant, terms = split(n)
        if slot.width == math.inf:
            return 0, []
        over = max(0, constant - int(slot.width))
        crowded = not slot.width or sum(self.is_own(x) for x, _ in terms) > _MOST_DRAWS
        if not crowded and not (slot.growing and constant >= slot.width):
            terms = ()
        return over - over % slot.stride, [(x, k) for x, k in terms if self.is_loose(x) and k % slot.stride == 0]

    def take(self, n: Nat, constant: int, terms: list[tuple[Var, int]], stride: int, variable: Var) -> Nat:
        self.taken[variable] = affine(constant // stride, ((x, k // stride) for x, k in terms))
        whole, others = split(n)
        return affine(whole - constant, (*(term for term in others if term not in terms), (variable, stride)))


class _Hiding(_Cut):
    def __init__(self, windows: Windows, outside: Set[Draw], opened: Draw | None) -> None:
        super().__init__(windows)
        self.outside = outside
        self.opened = opened
        self.pinned = {opened} if opened else set()

    def is_own(self, variable: Var) -> bool:
        return variable.is_drawn and variable[:2] not in self.outside

    def is_foreign(self, variable: Var) -> bool:
        return variable.origin is HOLE or variable[:2] in self.outside

    def hole(self) -> Var:
        return Var(HOLE, ~len(self.taken))

    def visit(self, value: Any, slot: Slot, depth: int, returned: Any) -> Any:
        if value.__class__ is int or value.__class__ is Affine:
            terms = split(value)[1]
            if not slot.growing and all(x[:2] != self.opened for x, _ in terms):
                return value
            constant, draws = self.excess(value, slot)
            if not self.opened and len(terms) == 1 and value == number(terms[0][0]):
                return value
            holes = [(x, k) for x, k in terms if self.is_foreign(x) and k % slot.stride == 0]
            if not constant and not draws and sum(k for _, k in holes) <= slot.stride:
                return value
            slot.used = True
            return self.take(value, constant, draws + holes, slot.stride, self.hole())
        if value.__class__ is Open and value.parts[0] is PLUG and value.parts[1][:2] == self.opened:
            return self.windows.machine.build((*value.parts[:2], self.data(value.parts[2], Slot()) or value.parts[2]))
        # A chain of thunks is a stack too.
        stacked = slot.growing and depth >= slot.width and (self.opened or depth or value.__class__ is not Var)
        if stacked and (self.is_recursive(value) or value.parts[0] in self.windows.machine.site_of):
            return self.data(value, slot)
        return None

    def data(self, value: Any, slot: Slot) -> Var | None:
        if value.__class__ is Var and self.is_foreign(value):
            return value
        if not all(self.is_foreign(x) or self.is_loose(x) for x in variables(value)):
            return None
        slot.used = True
        self.taken[hole := self.hole()] = value
        return hole


class _Shaping(_Cut):
    def part(self) -> Var:
        return Var(PART, 0, len(self.taken))

    def visit(self, value: Any, slot: Slot, depth: int, returned: Any) -> Any:
        if value.__class__ is int or value.__class__ is Affine:
            return self.number(value, slot, returned)
        if not self.is_recursive(value) or not (returned or (slot.growing and depth >= slot.width)):
            return None
        if value.__class__ is Cell and returned is RETURN:
            return value
        rest = [x for x in variables(value) if not self.is_loose(x)]
        if not rest:
            self.taken[part := self.part()] = value
            return part
        if value.__class__ is Var or len(rest) > 1 or not _is_data(rest[0], value):
            return None
        self.taken[part := self.part()] = self.windows.machine.substitute(value, {rest[0]: HERE}.get)
        return self.windows.machine.build((PLUG, part, rest[0]))

    def number(self, n: Nat, slot: Slot, returned: Any) -> Nat:
        if returned:
            # A field of a result is left to the draw only if it can be large: the caller is likely to test the others.
            if isinstance(n, int) and returned is YIELD and (slot.unbounded or slot is self.windows.slots(YIELD, 1)[0]):
                return self.take(n, n, [], 1, self.part())
            slot = Slot()
        if isinstance(n, int) and not slot.growing:
            return n
        constant, draws = self.excess(n, slot)
        if not returned and not slot.growing:
            # A draw that only passes through keeps its nonterminal, or there would be a new one at each pass.
            if slot.width and all(x.is_drawn for x, _ in split(n)[1]):
                constant = 0
            if not constant and len(draws) == 1:
                return n
        if not constant and not draws:
            return n
        slot.used = True
        return self.take(n, constant, draws, slot.stride, self.part())


def _is_data(variable: Var, cell: Open) -> bool:
    """Whether a variable stands in a cell for data, rather than for a natural or a context."""
    parts = cell.parts[2:] if cell.parts[0] is PLUG else cell.parts
    return any(_is_data(variable, x) if x.__class__ is Open else x.__class__ is Var and x == variable for x in parts)
