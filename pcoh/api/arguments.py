"""What a denotation can be applied to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from pcoh.algebra.numbers import Number
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, sign, symbols_of
from pcoh.api.denotations import denotation
from pcoh.api.ground import Probabilities
from pcoh.api.result import Result
from pcoh.api.subject import Subject, program_of
from pcoh.errors import PcohError
from pcoh.model.kleisli import Kleisli
from pcoh.model.matrices import Vector
from pcoh.model.points import Arrow, Point
from pcoh.model.spaces import Space, Top, is_ground, point_of, require_same
from pcoh.semantics.checking.composition import merge
from pcoh.semantics.meaning.application import domains, is_runnable, space, supplied
from pcoh.semantics.syntax import Program
lazy from pcoh.api.function import FunctionDenotation


def applied(function: FunctionDenotation, arguments: Sequence[object]) -> Any:
    """A denotation again; but a vector of the model if the argument is one that no program can stand for."""
    subject = function._subject
    least, types = len(subject.variables), domains(subject.core)
    if not max(1, least) <= len(arguments) <= len(types):
        counts = " to ".join(map(str, dict.fromkeys((min(max(1, least), len(types)), len(types)))))
        raise PcohError(f"a denotation of type {function.type} takes {counts} argument(s), not {len(arguments)}")
    given: list[Subject | dict[Any, Weight]] = []
    for argument, type in zip(arguments, types, strict=False):
        wanted = space(supplied(type), subject.core)
        argument = getattr(argument, "denotation", argument)
        if isinstance(argument, str | Program):
            given.append(_term(subject.applied(*given), argument))
        elif isinstance(argument, Result) and not isinstance(argument, Probabilities) and not _is_scaled(argument):
            if argument._subject.variables:
                raise PcohError("an argument cannot have free variables")
            require_same(
                argument.space, space(type, subject.core) if subject.program.language == "cbv" else wanted, "apply"
            )
            given.append(argument._subject)
        elif (weights := weights_of((vector := _vector(argument, wanted)).line, subject.parameters)) is not None:
            given.append(weights)
        elif len(arguments) == 1 and least < 2:
            return function.morphism(vector)
        else:
            raise PcohError("give a vector that is infinite, irrational or of higher order as the only argument")
    return denotation(subject.applied(*given))


def _is_scaled(result: Result) -> bool:
    return bool(getattr(result, "_normalize", False))


def _term(subject: Subject, source: str | Program) -> Subject:
    """The next argument of `subject`. It may use the definitions, types and parameters of the program."""
    # Definitions may mention the variables, which an argument cannot see.
    around = replace(subject.program, variables=(), definitions=()) if subject.program.variables else subject.program
    program = merge(around, program_of(source, around.language))
    if program.variables:
        raise PcohError("an argument cannot have free variables", program.variables[0].span)
    expected = subject.applied({}).signature[0][len(subject.arguments)]
    return Subject(
        program, subject.settings, subject.budget, supplied(expected) if around.language == "cbpv" else expected
    )


def _vector(argument: object, wanted: Space) -> Vector:
    if isinstance(argument, Result):
        if not getattr(argument, "complete", False):
            raise PcohError("an argument that is normalised, or comes from `prob`, must list all its outcomes")
        argument = dict(argument.outcomes)  # type: ignore[attr-defined]
    if isinstance(argument, Kleisli):
        closed = argument if argument.dom == Top else (Kleisli.projection(Top, argument.dom, 1) >> argument).curry()
        table = None if argument.dom == Top else argument.matrix.cells.table()
        require_same(closed.cod, wanted, "apply")
        argument = closed({}) if table is None else {Arrow(m, b): entry for (m, b), entry in table.items()}
    if not isinstance(argument, Mapping | Vector) and not callable(argument):
        argument = {point_of(wanted, argument): 1}
    vector = Vector(wanted, argument)
    if is_ground(wanted) and vector.line is not None:
        total = sum((entry for entry in vector.line.values() if isinstance(entry, fmpq)), fmpq())
        if total > 1:
            raise PcohError(f"a vector of {wanted} has mass at most 1, and this one has {total}")
    return vector


def weights_of(entries: Mapping[Point, Number] | None, parameters: Sequence[str]) -> dict[Any, Weight] | None:
    """The entries as the weights of a program that stands for the vector, if there is one.

    Its symbols are probabilities if that keeps the mass below 1, as in {true: t, false: 1 - t}. Otherwise they are
    indeterminates, and the result is a power series in them.
    """
    if entries is None or not all(map(is_runnable, entries)):
        return None
    weights = {point: entry for point, entry in entries.items() if isinstance(entry, fmpq | RationalFunction)}
    if len(weights) < len(entries):
        return None
    if sign(1 - sum(weights.values(), fmpq())) in (0, 1):
        return weights
    free = [symbol for symbol in symbols_of(weights.values()) if symbol.name not in parameters]
    small: dict[Symbol, Any] = {symbol: RationalFunction.of(Symbol(symbol.name, "indeterminate")) for symbol in free}
    return {point: w if isinstance(w, fmpq) else w.substitute(small) for point, w in weights.items()}
