"""The indeterminates of normal forms.

A *form* is a rational function of the parameters and of atoms, and an atom is made of forms in turn. Atoms are
interned, so two forms that are built in one `Atoms` are the same exactly when they are `==`.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, symbols_of
from pcoh.semantics.syntax.types import NAT, Type

# What an atom costs to look up, in states.
_COST = 12


class Kind(Enum):
    # Values. A number is a polynomial in variables and operations.
    VARIABLE = auto()  # labelled by its type and by what tells it from the others
    UNKNOWN = auto()  # the same, but never bound: an argument of the program, a fixpoint operator or an effect
    OPERATION = auto()  # an operator that polynomials lack, and its operands
    DATA = auto()  # a constructor and its fields; Booleans and () are constructors too
    THUNK = auto()  # labelled by its type: a clause for each shape of its arguments
    CLAUSE = auto()  # binds the variables of its first parts, the arguments, in its last, the result

    # Weights.
    ENTRY = auto()  # (f, v₁ … vₙ, r): the weight with which the unknown f returns r on those arguments
    RESULT = auto()  # (r,): the basis vector at r. The body of a clause is linear in these
    SUM = auto()  # binds its variables in its one part, and sums over all their values
    ZERO = auto()  # 1 if its part is 0, and else 0
    SIGN = auto()  # the sign of its part
    ROOT = auto()  # labelled by a number that is not rational, whose symbols are its parts
    ALIAS = auto()  # its part, which is not negative although some of its terms are


@dataclass(frozen=True, eq=False, slots=True)
class Atom:
    """`height` counts the binders nested in it, and `serial` is larger than those of all the atoms in its parts."""

    kind: Kind
    label: Any
    parts: tuple[Weight, ...]
    bound: tuple[Symbol, ...]
    free: frozenset[Symbol]
    height: int
    serial: int


class Atoms:
    def __init__(self) -> None:
        self.work = 0
        self.limit = 0
        self.table: dict[Symbol, Atom] = {}
        self._forms: dict[Hashable, RationalFunction] = {}
        self._tags = count()

    def charge(self, states: int) -> None:
        self.work += states
        if self.work > self.limit:
            raise Exhausted("its equations on unknown arguments do not close")

    def atom(
        self, kind: Kind, label: Hashable = None, parts: Sequence[Weight] = (), bound: Sequence[Symbol] = ()
    ) -> RationalFunction:
        self.charge(_COST)
        key = kind, label, tuple(parts), tuple(bound)
        if key not in self._forms:
            serial = len(self.table)
            symbol = Symbol(f"#{serial:08}", "indeterminate")
            free = frozenset([symbol]) if kind is Kind.VARIABLE else self.free(*parts).difference(bound)
            self.table[symbol] = Atom(*key, free, self.height(*parts) + bool(bound), serial)
            self._forms[key] = RationalFunction.of(symbol)
        return self._forms[key]

    def product(self, *forms: Weight) -> Weight:
        """A product that is paid for before it is taken."""
        result: Weight = fmpq(1)
        for form in forms:
            if isinstance(result, RationalFunction) and isinstance(form, RationalFunction):
                self.charge(len(result.numerator) * len(form.numerator))
            result *= form
        return result

    def variable(self, type: Type, tag: Hashable = None) -> Symbol:
        """With no tag, a new one."""
        return self.atom(Kind.VARIABLE, (type, next(self._tags) if tag is None else tag)).symbols[0]

    def type(self, variable: Symbol) -> Type:
        type: Type = self.table[variable].label[0]
        return type

    def fresh(self, variables: Iterable[Symbol]) -> dict[Symbol, Symbol]:
        return {variable: self.variable(self.type(variable)) for variable in variables}

    def within(self, *forms: Weight) -> Iterator[tuple[Symbol, Atom]]:
        """The atoms of which the forms are rational functions."""
        for form in forms:
            if isinstance(form, RationalFunction):
                yield from ((s, self.table[s]) for s in form.symbols if s.kind == "indeterminate")

    def beneath(self, *forms: Weight) -> list[tuple[Symbol, Atom]]:
        """Those atoms and all that they are made of, parts first."""
        found: dict[Symbol, Atom] = {}
        pending = list(self.within(*forms))
        while pending:
            symbol, atom = pending.pop()
            if symbol not in found:
                found[symbol] = atom
                pending += self.within(*atom.parts)
        return sorted(found.items(), key=lambda item: item[1].serial)

    def single(self, form: Weight) -> Atom | None:
        """The atom that a form is, if it is one."""
        symbols = symbols_of([form])
        return self.table.get(symbols[0]) if len(symbols) == 1 and form == RationalFunction.of(symbols[0]) else None

    def __getitem__(self, form: Weight) -> Atom:
        """The atom that a form is known to be."""
        assert isinstance(form, RationalFunction)
        return self.table[form.symbols[0]]

    def free(self, *forms: Weight) -> frozenset[Symbol]:
        return frozenset[Symbol]().union(*(atom.free for _, atom in self.within(*forms)))

    def height(self, *forms: Weight) -> int:
        return max((atom.height for _, atom in self.within(*forms)), default=0)

    def is_natural(self, symbol: Symbol) -> bool:
        """Whether a symbol of a number only stands for naturals."""
        return symbol in self.table and self.type(symbol) == NAT


def as_forms(renaming: dict[Symbol, Symbol]) -> dict[Symbol, Weight]:
    return {old: RationalFunction.of(new) for old, new in renaming.items()}


def add_up(forms: Iterable[Weight]) -> Weight:
    """Adds in pairs, since each addition copies both of its operands."""
    level = list(forms)
    while len(level) > 1:
        level = [a + b for a, b in zip(level[::2], level[1::2], strict=False)] + level[len(level) & ~1 :]
    return level[0] if level else fmpq()


def content(form: Weight) -> fmpq:
    """The rational that leaves coprime coefficients, of which the first is positive, when it is divided out."""
    if not isinstance(form, RationalFunction):
        return form
    scale = fmpq(form.numerator.content(), form.denominator.content())  # type: ignore[attr-defined]
    return scale if form.numerator.leading_coefficient() > 0 else -scale
