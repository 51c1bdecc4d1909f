"""The machine of the compiler, run on unknowns.

An unknown function returns each generic value of its result type, weighed by an entry at the normal forms of its
arguments. A generic value with variables comes back as a `Draw`. Whatever receives one runs in a table of its own until
the variables are dead, and is then summed over them; so a loop that draws a number and forgets it closes.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from math import inf
from typing import Any

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.algebra.chains.table import Memo, Table
from pcoh.algebra.rational import Symbol, Weight
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Cell, Machine
from pcoh.semantics.compiler.sites import Site
from pcoh.semantics.meaning.application import whole_type
from pcoh.semantics.meaning.methods import is_stochastic
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import Kind, add_up
from pcoh.semantics.normal.cases import Case, Facts, Symbolic
from pcoh.semantics.normal.fixpoints import OPERATOR, is_recursive
from pcoh.semantics.normal.guards import LARGEST_MODULUS
from pcoh.semantics.normal.stutter import without_stutter
from pcoh.semantics.normal.values import Draw, Shape, Values, alternatives
from pcoh.semantics.syntax.types import BOOL, NAT, REAL, UNIT, Arrow, F, Type, U, unfold
from pcoh.trampoline import Recursion, each, run

# In a recursive program, this many tests on one draw are taken for a loop that does not close.
_ENDLESS = 2 * LARGEST_MODULUS
_TABLES_PER_STACK = 25
# What a table, and each of its states, costs in states of a concrete machine.
_TABLE, _STATE = 60, 4
_EFFECTS = {"flip": (REAL, BOOL), "rand": (NAT, NAT), "score": (REAL, UNIT)}


class Deeper(Exhausted):
    """The program looks further into an unknown value of a recursive type than it was taken apart."""

    def __init__(self) -> None:
        super().__init__("it looks arbitrarily deep into an unknown value of a recursive type")


class SymbolicMachine(Machine):
    concrete = False

    def __init__(self, program: c.Core, algebra: Algebra, depth: int) -> None:
        super().__init__(flatten(program))
        self.program, self.algebra = program, algebra
        self.recursive, self.stochastic = is_recursive(program), is_stochastic(program)
        self.facts = Facts(algebra, _ENDLESS if self.recursive else inf)
        # A bound method is a new object each time that it is named.
        self.unknown, self.scoped, self.resume = self._unknown, self._scoped, self._resume
        self.values = Values(self.facts, program.datatypes, depth, self.build, self.unknown)
        self._receivers: dict[Site, Callable[[State], Moves]] = {}
        self._moves: dict[State, Moves] = {}
        self._thunks: dict[tuple[Cell, Type], Weight | None] = {}
        self._order: dict[Any, int] = {}
        self._tables: list[Memo] = []
        self._nesting = 0

    def form(self) -> Weight:
        """The normal form of the program. Its variables are leading arguments, but for the fixpoint operators."""
        shared = [variable for variable in self.program.variables if variable.name.split()[0] == OPERATOR]
        operators = [self.build((self.unknown, self.algebra.atom(Kind.UNKNOWN, (x.type, x.name)))) for x in shared]
        type = whole_type(replace(self.program, variables=self.program.variables[len(shared) :]))
        return self._function(self.start(*operators), type, ("argument",))

    def head(self, site: Site) -> Callable[[State], Moves]:
        plain = super().head(site)

        def receiver(state: State) -> Moves:
            return self._open(state) if state[-1].__class__ is Draw else plain((plain, *state[1:]))

        return self._receivers.setdefault(site, receiver) if site.start else plain

    def operate(self, operation: f.Operation, *values: Any) -> Any:
        if any(isinstance(value, Symbolic) for value in values):
            return self.facts.operate(operation.name, operation.type, values)
        return super().operate(operation, *values)

    def inspect(self, value: Cell | Symbolic) -> tuple[Any, ...]:
        if isinstance(value, Symbolic):
            raise Deeper
        return value.parts

    def perform(self, effect: f.Effect, continuation: State, *values: Any) -> Moves:
        """An effect that is continuous, or that depends on variables, is one more unknown function."""
        if effect.name == "norm":
            raise Exhausted("it uses `norm`")
        if effect.name in (*_EFFECTS, "weigh") and not any(isinstance(value, Symbolic) for value in values):
            return super().perform(effect, continuation, *values)
        self.stochastic = False
        if effect.name == "flip" and self.algebra.loopless:
            return [((*continuation, True), values[0].form), ((*continuation, False), 1 - values[0].form)]
        domain, result = _EFFECTS.get(effect.name, (REAL, REAL))
        type: Type = F(result)
        for _ in values:
            type = Arrow(domain, type)
        unknown = self.algebra.atom(Kind.UNKNOWN, (U(type), effect.name))
        return [((*continuation, last[1]), weight) for last, weight in self._unknown((self.unknown, unknown, *values))]

    def delay(self, state: State) -> Cell:
        return super().delay(state) if self.recursive else self.close(state)

    def vector(self, weights: dict[Any, Weight]) -> Cell:
        """The weights are parts of the cell, since they can hold variables."""
        if len(weights) == 1 and ONE in weights.values():
            return super().vector(weights)
        ordered = sorted(weights, key=lambda value: self._order.setdefault(value, len(self._order)))
        return self.build((_mixture, *(part for value in ordered for part in (value, weights[value]))))

    def _unknown(self, state: State) -> Moves:
        if state not in self._moves:
            _, function, *arguments = state
            thunk = self.algebra.type(function.symbols[0])
            assert isinstance(thunk, U)
            domains, result = c.signature(thunk.computation)
            assert isinstance(result, F)
            forms = [self._quote(*argument) for argument in zip(arguments, domains, strict=True)]
            if self.algebra[function].label[1] == OPERATOR and is_stochastic(self.program):
                identity = self._quote(self.build((_identity,)), domains[0])
                forms[0] = without_stutter(self.algebra, forms[0], identity)
            moves: list[tuple[State, Weight]] = []
            for [shape] in self.values.shapes([result.value]):
                entry = self.algebra.atom(Kind.ENTRY, None, [function, *forms, shape.form])
                if shape.variables:
                    self.stochastic = False
                    moves.append(((RETURN, Draw(shape.variables, entry, shape.value)), ONE))
                else:
                    moves.append(((RETURN, shape.value), entry))
            self._moves[state] = moves
        return self._moves[state]

    def _open(self, state: State) -> Moves:
        """The moves of a state that has received a draw."""
        if state in self._moves:
            return self._moves[state]

        def exits(value: Any, variables: frozenset[Symbol]) -> dict[Any, Weight]:
            return self._solve((self.scoped, variables, (*state[:-1], value)))

        moves: list[tuple[State, Weight]] = []
        sums: dict[State, list[Weight]] = {}
        for variables, weight, found in self._instances(state[-1], exits):
            for target, onward in found.items():
                if self.values.free(target).isdisjoint(variables):
                    sums.setdefault(target, []).append(
                        self.algebra.total(variables, self.algebra.product(weight, onward))
                    )
                    continue
                inner = target[1] if isinstance(target[1], Draw) else Draw((), ONE, target[1])
                draw = Draw(
                    (*variables, *inner.variables), self.algebra.product(weight, onward, inner.weight), inner.value
                )
                moves.append(((RETURN, draw), ONE))
        totals = ((target, add_up(weights)) for target, weights in sums.items())
        moves += ((target, self.algebra.positive(total)) for target, total in totals if total != 0)
        return self._moves.setdefault(state, moves)

    def _instances[T](
        self, draw: Draw, then: Callable[[Any, frozenset[Symbol]], T]
    ) -> list[tuple[list[Symbol], Weight, T]]:
        """For each case of a draw: its variables, its weight, and what `then` makes of its value."""

        def instance(case: Case) -> tuple[Weight, T] | None:
            if (weight := self.algebra.substitute(draw.weight, case.images)) == 0:
                return None
            return weight, then(self.values.substitute(draw.value, case.images), frozenset(case.variables.values()))

        cases = self.facts.cases(draw.variables, instance)
        return [
            (list(case.variables.values()), self.algebra.product(*case.guards, found[0]), found[1])
            for case, found in cases
            if found
        ]

    def _scoped(self, state: State) -> Moves:
        """Runs a state until it returns or has no more use for some variables. The result is that last state."""
        _, variables, inner = state
        if inner[0] is RETURN or self.values.free(inner).isdisjoint(variables):
            return [((RETURN, inner), ONE)]
        if inner[0] is CALL:
            return [((CALL, inner[1], (self.resume, variables, inner[2])), ONE)]
        return [((self.scoped, variables, target), weight) for target, weight in inner[0](inner)]

    def _resume(self, state: State) -> Moves:
        _, variables, continuation, value = state
        return [((self.scoped, variables, (*continuation, value)), ONE)]

    def _solve(self, start: State) -> dict[Any, Weight]:
        algebra = self.algebra
        if self._nesting == len(self._tables):
            self._tables.append({})
        table = Table(start, memo=self._tables[self._nesting])
        self._nesting += 1
        try:
            # Tables nest as deep as the term, and each thread has a stack of its own.
            if self._nesting % _TABLES_PER_STACK:
                self._explore(table)
            else:
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(copy_context().run, self._explore, table).result()
            rational = table.rational()
            outcomes = table.solve(Budget.digits, self.stochastic).outcomes if rational is None else rational
        finally:
            self._nesting -= 1
            table.release()
        return {value: form for value, number in outcomes.items() if (form := algebra.number(number)) != 0}

    def _explore(self, table: Table) -> None:
        charged, whole = -_TABLE // _STATE, False
        while not whole:
            whole = table.explore(table.work)
            self.algebra.charge((table.work - charged + self.work) * _STATE)
            charged, self.work = table.work, 0

    def _vector(self, start: State, type: Type) -> Weight:
        """The form of a computation that returns a value of a type."""

        def basis(value: Any, _: object = None) -> Weight:
            return self.algebra.atom(Kind.RESULT, None, [self._quote(value, type)])

        terms: list[Weight] = []
        for value, weight in self._solve(start).items():
            if isinstance(value, Draw):
                terms += (weight * self.algebra.total(xs, w * e) for xs, w, e in self._instances(value, basis))
            else:
                terms.append(weight * basis(value))
        self.algebra.charge(len(terms) ** 2 // 16)
        return add_up(terms)

    def _function(self, start: State, type: Type, place: tuple[str] | None = None) -> Weight:
        domains, result = c.signature(type)
        assert isinstance(result, F)
        clauses = [self._clause(start, shapes, result.value) for shapes in self.values.shapes(domains, place)]
        return self.algebra.atom(Kind.THUNK, type, clauses)

    def _clause(self, start: State, shapes: Sequence[Shape], result: Type) -> Weight:
        variables = [variable for shape in shapes for variable in shape.variables]
        numbers = [variable for variable in variables if self.algebra.type(variable) in (NAT, REAL)]

        def body(case: Case) -> Weight:
            return self._vector((*start, *(self.values.substitute(s.value, case.images) for s in shapes)), result)

        terms = [
            self.algebra.substitute(self.algebra.product(*case.guards, form), case.back())
            for case, form in self.facts.cases(numbers, body)
        ]
        return self.algebra.clause(variables, [shape.form for shape in shapes], add_up(terms))

    def _quote(self, value: Any, type: Type) -> Weight:
        return run(self._value(value, type, {}))

    def _value(self, value: Any, type: Type, done: dict[tuple[Cell, Type], Weight]) -> Recursion[Weight]:
        if isinstance(value, Symbolic):
            return value.form
        if not isinstance(value, Cell):
            return self.values.literal(value) if isinstance(value, bool | tuple) else value * ONE
        if isinstance(shape := unfold(type), U):
            return self._thunk(value, shape.computation)
        if (value, type) not in done:
            tag, *fields = value.parts
            types = alternatives(type, self.program.datatypes)[tag]
            forms = yield each(self._value(field, own, done) for field, own in zip(fields, types, strict=True))
            done[value, type] = self.algebra.atom(Kind.DATA, tag, forms)
        return done[value, type]

    def _thunk(self, thunk: Cell, type: Type) -> Weight:
        # η-expanding an unknown stream would never end.
        if thunk.parts[0] is self.unknown and self.values.is_recursive(U(type)):
            form: Weight = thunk.parts[1]
            return form
        if (thunk, type) not in self._thunks:
            self._thunks[thunk, type] = None
            try:
                found = self._function(thunk.parts, type)
            finally:
                del self._thunks[thunk, type]
            self._thunks[thunk, type] = found
        if (known := self._thunks[thunk, type]) is None:
            raise Exhausted("its normal form is infinite: a thunk is returned by itself, or passed to an unknown by it")
        return known


def _identity(state: State) -> Moves:
    _, thunk, *arguments = state
    return [((*thunk.parts, *arguments), ONE)]


def _mixture(state: State) -> Moves:
    return [((RETURN, value), weight) for value, weight in zip(state[1::2], state[2::2], strict=True) if weight != 0]
