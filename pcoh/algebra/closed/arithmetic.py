"""Making closed forms from equations and from one another, and putting values in them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from flint import fmpq

from pcoh.algebra.algebraic import Algebraic, Real
from pcoh.algebra.bounds import Infinity
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.closed.branches import Site, Solution, Unknown, germ_of, over_cells, run
from pcoh.algebra.closed.form import ClosedForm, NoClosedForm, Operation
from pcoh.algebra.closed.pieces import Piece, assemble, formula
from pcoh.algebra.fixpoint.structure import Equations, blocks
from pcoh.algebra.numbers import Bounds, Number, add, divide, multiply, subtract, to_sympy
from pcoh.algebra.rational import RationalFunction, Symbol, Symbols, sign, symbols_of
from pcoh.algebra.signs import univariate
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System

OPERATIONS: dict[Any, Callable[..., Number]] = {
    operator.add: add,
    operator.mul: multiply,
    operator.sub: subtract,
    operator.truediv: divide,
}


def closed_forms(equations: Equations, wanted: Sequence[int]) -> list[Number]:
    needed = {i: terms for block, _ in blocks(equations, wanted) for i, terms in block.items()}
    places = {i: place for place, i in enumerate(needed)}
    solution = Solution({places[i]: [(w, tuple(places[j] for j in js)) for w, js in ts] for i, ts in needed.items()})
    return [_evaluate((Unknown(solution, places[i]),)) for i in wanted]


def program_of(number: Number) -> tuple[Any, ...]:
    return number.program if isinstance(number, ClosedForm) else (number,)


def symbols_in(program: Sequence[Any]) -> Symbols:
    solved = {symbol for step in program if isinstance(step, Unknown) for symbol in step.solution.symbols}
    return tuple(sorted(solved.union(symbols_of(program))))


def combine(operation: Callable[[Any, Any], Any], operands: Sequence[Number]) -> Number:
    return _evaluate((*(step for n in operands for step in program_of(n)), Operation(operation, len(operands))))


def _evaluate(program: tuple[Any, ...]) -> Number:
    """The value of a program, as the simplest kind of number that it is."""

    def piece(site: Site) -> Piece:
        germ = germ_of(program, site)
        return Piece(site, germ, formula(germ, site))

    def exactly(parameter: Symbol, value: Real) -> Number:
        found = _specialise(program, {parameter: value})
        if isinstance(found, Bounds):
            raise NoClosedForm(found.reason)
        return found

    symbols = symbols_in(program)
    try:
        cells, walls = over_cells(symbols, piece)
        pieces = [piece for _, piece in cells]
        whole = assemble(pieces, walls, exactly)
    except NoClosedForm:
        raise
    except Exhausted as stop:
        raise NoClosedForm(str(stop)) from None
    germ = pieces[0].germ
    if whole == pieces[0].formula:
        if isinstance(germ, Infinity):
            return germ
        if not symbols_of(germ.minimal):
            return germ.value
        if germ.rational is not None:
            return germ.rational
    names = {symbol.name for symbol in to_sympy(whole).free_symbols}
    return ClosedForm(tuple(symbol for symbol in symbols if symbol.name in names), whole, program)


def specialise(form: ClosedForm, values: Mapping[Symbol, Any]) -> Number:
    if values.keys().isdisjoint(form.symbols):
        return form
    # Symbols that cancelled from the formula are given any value.
    idle = {s: fmpq(1, 2) for s in symbols_in(form.program) if s not in form.symbols and s.kind == "parameter"}
    return _specialise(form.program, {**idle, **values})


def _specialise(program: Sequence[Any], values: Mapping[Symbol, Any]) -> Number:
    @cache
    def put(weight: Any) -> Any:
        if not isinstance(weight, RationalFunction):
            return weight
        irrational = [s for s in weight.symbols if isinstance(values.get(s), Algebraic)]
        if not irrational:
            return weight.substitute({s: values[s] for s in weight.symbols if s in values})
        if len(weight.symbols) > 1:
            raise NoClosedForm("its value at an irrational threshold depends on other symbols")
        x = values[irrational[0]]
        top, bottom = (univariate(part).coeffs() for part in (weight.numerator, weight.denominator))
        return sum((c * x**k for k, c in enumerate(top)), fmpq()) / sum(
            (c * x**k for k, c in enumerate(bottom)), fmpq()
        )

    def leaf(step: Any) -> Number:
        if not isinstance(step, Unknown):
            return put(step)
        equations = step.solution.equations
        system = System([[(put(w), js) for w, js in equations[i] if put(w)] for i in range(len(equations))])
        for weight in map(put, step.solution.weights):
            if (sign(weight) == -1) if isinstance(weight, RationalFunction) else weight < 0:
                raise NoClosedForm("the values are outside the range in which its weights are positive")
        return least_solution(system, [step.number], Budget.digits)[0]

    return run(program, leaf, lambda function, operands: OPERATIONS[function](*operands))
