"""A normal form as people read it: the weight of each result, in symbols such as `f(2)_0` and `f(2)_ge1`."""

from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import to_sympy
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.errors import PcohError
from pcoh.model.points import show_point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.meaning.application import argument_names, returns_ground, space
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import Atom, Kind, add_up
from pcoh.semantics.normal.fixpoints import is_recursive
from pcoh.semantics.normal.forms import Normaliser
from pcoh.semantics.syntax.types import U

# The variables that a term of a vector is summed over, and its result.
type Row = tuple[tuple[Symbol, ...], Weight]

# The part of the budget for the form, and again for writing it down.
_TRIAL = 15
_LONGEST_NAME = 60
_LONGEST_TAIL = 64
_SIGNS = {"divide": "/", "quotient": "//", "remainder": "%"}


@dataclass(frozen=True)
class NormalForm:
    """`outcomes` maps the text of each result to a SymPy expression.

    A result that starts with Σ stands for one term at each value of its variables. `where` says what the short names of
    long arguments stand for.
    """

    outcomes: dict[str, Any]
    where: dict[str, str]


def normal_form(program: c.Core, budget: Budget) -> NormalForm | None:
    normaliser = Normaliser(loopless=not is_recursive(program))
    try:
        [form] = normaliser.forms([program], budget.states // _TRIAL)
        normaliser.algebra.limit += budget.states // _TRIAL
        return _Printer(normaliser.algebra, program, form).whole()
    except Exhausted, PcohError:
        return None


class _Printer:
    def __init__(self, algebra: Algebra, program: c.Core, form: Weight) -> None:
        self.algebra, self.program = algebra, program
        self.clauses = [algebra[part] for part in algebra[form].parts]
        self.arguments = argument_names(program)
        self.taken = set(self.arguments) | {symbol.name for _, a in algebra.beneath(form) for symbol in _symbols(a)}
        self.where: dict[str, str] = {}
        # Each atom as a form in symbols with readable names.
        self.named: dict[Symbol, Weight] = {}
        self.roots: dict[Symbol, Atom] = {}
        for clause in self.clauses:
            for name, pattern in zip(self.arguments, clause.parts[:-1], strict=False):
                if self.algebra[pattern].kind is Kind.VARIABLE:
                    self.named[_symbol(pattern)] = _named(name)
        atoms = algebra.beneath(*(part for clause in self.clauses for part in clause.parts))
        self.cutoffs: dict[tuple[Weight, ...], int] = {}
        for _, atom in atoms:
            if atom.kind is Kind.ENTRY and isinstance(n := atom.parts[-1], fmpq) and n < _LONGEST_TAIL:
                self.cutoffs[atom.parts[:-1]] = max(self.cutoffs.get(atom.parts[:-1], 0), int(n.floor()) + 1)
        for symbol, atom in atoms:
            if symbol not in self.named and atom.kind is not Kind.CLAUSE:
                self.named[symbol] = self.name(atom)

    def whole(self) -> NormalForm:
        outcomes = {}
        for clause in self.clauses:
            given = [self.text(part) for part in clause.parts[:-1] if self.algebra[part].kind is not Kind.UNKNOWN]
            for row, weight in self.rows(clause.parts[-1]).items():
                outcomes[" -> ".join([*given, self.label(row)])] = self.expression(weight)
        return NormalForm(outcomes, self.where)

    def rows(self, body: Weight) -> dict[Row, Weight]:
        rows: dict[Row, Weight] = {}
        pending: list[tuple[tuple[Symbol, ...], Weight]] = [((), body)]
        while pending:
            variables, weight = pending.pop()
            for symbol, atom in self.algebra.within(weight):
                assert isinstance(weight, RationalFunction)
                if atom.kind is Kind.RESULT:
                    row = variables, atom.parts[0]
                    rows[row] = rows.get(row, 0) + weight.derivative(symbol)
                elif atom.kind is Kind.SUM and any(a.kind is Kind.RESULT for _, a in self.algebra.within(*atom.parts)):
                    pending.append((atom.bound, weight.derivative(symbol) * atom.parts[0]))
        ordered = sorted(rows, key=lambda row: (0, row[1]) if isinstance(row[1], fmpq) else (1, 0))
        return {row: rows[row] for row in ordered}

    def label(self, row: Row) -> str:
        return self.summed(row[0]) + self.text(row[1])

    def summed(self, variables: tuple[Symbol, ...]) -> str:
        return f"Σ {' '.join(str(self.named[x]) for x in variables)}. " if variables else ""

    def renamed(self, form: Weight) -> Weight:
        return form.substitute(self.named) if isinstance(form, RationalFunction) else form

    def text(self, form: Weight) -> str:
        return str(self.renamed(form))

    def expression(self, form: Weight) -> Any:
        named = self.renamed(form)
        roots = [symbol for symbol in getattr(named, "symbols", ()) if symbol in self.roots]
        return to_sympy(named).xreplace({to_sympy(RationalFunction.of(s)): self.root(self.roots[s]) for s in roots})

    def root(self, atom: Atom) -> Any:
        images = {to_sympy(part): self.expression(part) for part in atom.parts}
        return to_sympy(self.algebra.roots[atom.label]).xreplace(images)

    def spare(self, letters: str) -> str:
        names = chain(letters, (f"{letters[0]}{i}" for i in count(1)))
        self.taken.add(name := next(name for name in names if name not in self.taken))
        return name

    def short(self, text: str) -> str:
        if len(text) > _LONGEST_NAME:
            self.where[name := self.spare("v")] = text
            return name
        return text

    def name(self, atom: Atom) -> Weight:
        match atom.kind:
            case Kind.VARIABLE:
                return _named(self.spare("ygh" if isinstance(atom.label[0], U) else "kjimn"))
            case Kind.UNKNOWN if isinstance(place := atom.label[1], tuple):
                return _named(".".join([self.arguments[place[1]], *(str(p) for p in place[2:] if p != c.PAIR)]))
            case Kind.UNKNOWN:
                return _named(atom.label[1])
            case Kind.OPERATION:
                return _named(f"(({self.text(atom.parts[0])}) {_SIGNS[atom.label[1]]} {self.text(atom.parts[1])})")
            case Kind.DATA if not isinstance(atom.label, str):
                return _named(show_point(atom.label))
            case Kind.DATA:
                fields = f"({', '.join(map(self.text, atom.parts))})" if atom.parts else ""
                return _named(self.short(atom.label.removeprefix(c.PAIR) + fields))
            case Kind.THUNK:
                clauses = [self.clause(self.algebra[part]) for part in atom.parts]
                return _named(self.short(f"({' | '.join(clauses)})" if len(clauses) > 1 else "".join(clauses)))
            case Kind.ENTRY:
                return self.entry(atom.parts[:-1], self.text(atom.parts[-1]).replace("()", "unit"))
            case Kind.SUM:
                return self.total(atom)
            case Kind.ZERO:
                return _named(f"[{self.text(atom.parts[0])} = 0]")
            case Kind.ALIAS:
                return self.renamed(atom.parts[0])
            case Kind.ROOT:
                self.roots[_symbol(named := _named(f"({self.root(atom)})"))] = atom
                return named
        return _named(f"{atom.kind.name.lower()}({self.text(atom.parts[0])})")

    def call(self, parts: tuple[Weight, ...]) -> str:
        return self.text(parts[0]) + (f"({', '.join(map(self.text, parts[1:]))})" if parts[1:] else "")

    def entry(self, call: tuple[Weight, ...], result: str) -> Weight:
        return _named(f"{self.call(call)}_{f'({result})' if ' ' in result and result[-1] != ')' else result}")

    def is_generic(self, atom: Atom, variables: tuple[Symbol, ...]) -> bool:
        """Whether an atom is an entry whose result is the one variable, which its arguments do not hold."""
        is_result = atom.kind is Kind.ENTRY and [atom.parts[-1]] == list(map(RationalFunction.of, variables))
        return is_result and variables[0] not in self.algebra.free(*atom.parts[:-1])

    def total(self, atom: Atom) -> Weight:
        body = self.algebra.single(atom.parts[0])
        if body and self.is_generic(body, atom.bound) and self.algebra.is_natural(atom.bound[0]):
            cutoff = self.cutoffs.get(body.parts[:-1], 0)
            return add_up(self.entry(body.parts[:-1], end) for end in (*map(str, range(cutoff)), f"ge{cutoff}"))
        return _named(f"({self.summed(atom.bound)}{self.text(atom.parts[0])})")

    def clause(self, atom: Atom) -> str:
        rows = self.rows(atom.parts[-1])
        binder = "".join(f"λ{self.text(pattern)}. " for pattern in atom.parts[:-1])
        if list(rows.values()) == [1]:
            return binder + self.label(*rows)
        if call := self.forwarded(rows):
            return binder + self.call(call)
        return binder + "{" + ", ".join(f"{self.label(row)}: {self.text(w)}" for row, w in rows.items()) + "}"

    def forwarded(self, rows: dict[Row, Weight]) -> tuple[Weight, ...] | None:
        """The call of an unknown whose results these all are."""
        calls = set()
        for (variables, value), weight in rows.items():
            entry = self.algebra.single(weight)
            if not entry or entry.kind is not Kind.ENTRY or entry.parts[-1] != value:
                return None
            if variables:
                return entry.parts[:-1] if len(rows) == 1 and self.is_generic(entry, variables) else None
            calls.add(entry.parts[:-1])
        if len(calls) != 1:
            return None
        [call] = calls
        result = c.signature(self.algebra[call[0]].label[0].computation)[1]
        if not returns_ground(result, self.program) or not (web := space(result, self.program).web).is_finite:
            return None
        return call if len(list(islice(web, len(rows) + 1))) == len(rows) else None


def _named(name: str) -> Weight:
    return RationalFunction.of(Symbol(name, "indeterminate"))


def _symbol(form: Weight) -> Symbol:
    assert isinstance(form, RationalFunction)
    return form.symbols[0]


def _symbols(atom: Atom) -> list[Symbol]:
    return [symbol for part in atom.parts for symbol in getattr(part, "symbols", ())]
