"""Denotations as morphisms of Pcoh_!."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import Number
from pcoh.api.arguments import weights_of
from pcoh.api.denotations import denotation
from pcoh.api.ground import GroundDenotation
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.model.kleisli import Kleisli
from pcoh.model.matrices import Vector
from pcoh.model.points import Constructed, Multiset, Point
from pcoh.model.spaces import Space, Top, is_ground, same
from pcoh.semantics.checking.composition import apply_context
from pcoh.semantics.meaning.application import argument_names, space, supplied, whole_type
from pcoh.semantics.meaning.function import join
from pcoh.semantics.meaning.methods import is_stochastic
from pcoh.semantics.syntax import parse
from pcoh.semantics.syntax.types import Arrow, Type, U, unfold
lazy from pcoh.api.function import FunctionDenotation


class Denoted(Kleisli):
    """A morphism that remembers the program that it came from.

    A sum over the web of a function type is one that the matrices alone can only bound, and the program can close.
    """

    denotation: GroundDenotation | FunctionDenotation

    def __rshift__(self, other: Kleisli) -> Kleisli:
        composite = super().__rshift__(other)
        if isinstance(other, Denoted) and not is_ground(self.cod):
            return _combined(r"\f g x. g (f x)", composite.matrix.dom >> composite.cod, self, other) or composite
        return composite

    def fixpoint(self) -> Vector:
        least, combined = super().fixpoint(), _combined(r"\f. fix f", self.cod, self)
        if combined is None:
            return least
        return combined({}) if combined.dom == Top else Vector(self.cod, combined.denotation._at, proved=self.proved)


def _combined(combinator: str, wanted: Space, *morphisms: Denoted) -> Denoted | None:
    """The morphism of a combinator applied to closed pPCF functions, if that is what these are."""
    subjects = [morphism.denotation._subject for morphism in morphisms]
    first, program = subjects[0], parse(combinator)
    if any(
        s.arguments or s.variables or s.program.language != "ppcf" or s.settings != first.settings for s in subjects
    ):
        return None
    try:
        for subject in subjects:
            program = apply_context(program, subject.program)
        result = denotation(Subject(program, first.settings, first.budget))
    except PcohError:  # The two declare one name differently.
        return None
    return morphism_of(result) if same(result.space, wanted) else None


def morphism_of(result: GroundDenotation | FunctionDenotation) -> Denoted:
    matrix, core = _Matrix(result), result._subject.core
    plain = Kleisli.from_entries(
        matrix.dom,
        matrix.cod,
        matrix.entry,
        row=matrix.row,
        closed_form=matrix.closed_form,
        apply=matrix.apply,
        taylor=matrix.taylor,
        argument=argument_names(core)[0] if len(matrix.by_name) == 1 else "x",
        proved=is_stochastic(core),
        name="⟦M⟧",
    )
    morphism = Denoted(plain.action, plain.name, plain.proved)
    vars(morphism)["denotation"] = result
    return morphism


class _Matrix:
    """The domain is the product of the variables; or with none, the first argument; or with none of those, ⊤."""

    def __init__(self, result: Any) -> None:
        self.result = result
        core = result._subject.core
        type, domains = whole_type(core), list[Type]()
        while isinstance(type, Arrow) and len(domains) < max(1, len(core.variables)):
            domains.append(type.domain)
            type = type.codomain
        self.by_name = [isinstance(unfold(domain), U) for domain in domains]
        spaces = [space(supplied(domain), core) for domain in domains]
        self.dom = reduce(lambda product, x: x & product, reversed(spaces)) if spaces else Top
        self.cod = space(type, core)
        self.is_saturated = not isinstance(type, Arrow)

    def _split(self, weights: Mapping[Any, Any]) -> list[dict[Point, Any]]:
        """For each factor of the domain, its part of a vector or a multiset."""
        parts: list[dict[Point, Any]] = [{} for _ in self.by_name]
        for point, weight in weights.items():
            side = 0
            while side < len(parts) - 1:
                assert isinstance(point, Constructed)
                is_left, point = point.name == "inl", point.arguments[0]
                if is_left:
                    break
                side += 1
            parts[side][point] = weight
        return parts

    def _arguments(self, multiset: Multiset) -> list[Point] | None:
        """A value is drawn exactly once, so any other multiset has the entry 0."""
        parts = [Multiset(counts=part.items()) for part in self._split(dict(multiset.counts))]
        if any(len(part) != 1 for part, by_name in zip(parts, self.by_name, strict=True) if not by_name):
            return None
        return [part if by_name else part.support[0] for part, by_name in zip(parts, self.by_name, strict=True)]

    def entry(self, multiset: Multiset, point: Point) -> Number:
        arguments = self._arguments(multiset)
        return fmpq() if arguments is None else self.result._at(join(arguments, point))

    def row(self, multiset: Multiset) -> Any:
        if isinstance(self.result, GroundDenotation):
            return self.result._outcomes if self.result.complete else None
        if (arguments := self._arguments(multiset)) is None:
            return {}
        return self.result._function.row(arguments) if self.is_saturated else None

    def closed_form(self) -> Any:
        usable = len(self.by_name) <= 1 and self.is_saturated and self.result.complete
        return dict(self.result.outcomes) if usable else None

    def _vectors(self, vector: Mapping[Point, Number]) -> list[Any] | None:
        parts = [weights_of(part, self.result._subject.parameters) for part in self._split(vector)]
        return None if None in parts else parts

    def apply(self, vector: Mapping[Point, Number]) -> Any:
        if (vectors := self._vectors(vector)) is None:
            return None
        value = denotation(self.result._subject.applied(*vectors)) if vectors else self.result
        return value._outcomes if isinstance(value, GroundDenotation) and value.complete else value._at

    def taylor(self, centre: Mapping[Point, Number], multiset: Multiset, point: Point) -> Number | None:
        if not self.by_name or not self.result._function.is_first_order or (centres := self._vectors(centre)) is None:
            return None
        *later, result = self.result._function.split(join([()] * len(centres), point))[len(centres) :]
        monomials = [Multiset(counts=part.items()) for part in self._split(dict(multiset.counts))]
        with suppress(Exhausted):
            found: Number = self.result._function.taylor([*centres, *[{}] * len(later)], [*monomials, *later], result)
            return found
        return None
