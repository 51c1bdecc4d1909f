"""Running on unknown numbers.

A test that the facts do not decide interrupts the run, back to the binder of the variables in question, which starts
again once for each answer. Every start has new variables, so what is known of a variable never changes and nothing that
was remembered about it goes stale.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, quotient
from pcoh.semantics.normal import guards
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import as_forms
from pcoh.semantics.normal.guards import Range
from pcoh.semantics.primitives import OPERATORS
from pcoh.semantics.syntax.types import NAT, REAL, Type

type Signs = frozenset[int]
type Answers = tuple[tuple[Weight, Signs], ...]

# What a test or an operator costs, in states.
_COST = 12
_ANY = frozenset({-1, 0, 1})
_TESTS = {
    **{"equal": frozenset({0}), "unequal": frozenset({-1, 1}), "less": frozenset({-1})},
    **{"at_most": frozenset({-1, 0}), "greater": frozenset({1}), "at_least": frozenset({0, 1})},
}
_POLYNOMIAL = frozenset({"succ", "add", "subtract", "multiply", "negate"})


@dataclass(frozen=True)
class Symbolic:
    """A value that depends on variables: a number, or one of a recursive type that is not looked into."""

    form: RationalFunction
    type: Type


@dataclass(frozen=True)
class Case:
    """One run: its new variables, each old one in terms of them, and forms whose product says when it applies."""

    variables: dict[Symbol, Symbol]
    images: dict[Symbol, Weight]
    guards: list[Weight]

    def back(self) -> dict[Symbol, Weight]:
        return as_forms({new: old for old, new in self.variables.items()})


class Undecided(Exhausted):
    """Whether a number has one of some signs."""

    def __init__(self, number: Weight, signs: Signs) -> None:
        super().__init__("a test on an unknown number is undecided")
        self.number, self.signs = number, signs


class Facts:
    def __init__(self, algebra: Algebra, longest: float) -> None:
        """`longest` is the most tests that one run may make on the variables of one binder."""
        self.algebra = algebra
        self.longest = longest
        self._ranges: dict[RationalFunction, Range] = {}

    def value(self, form: Weight, type: Type) -> Any:
        """A form as a value of the machine."""
        if isinstance(form, RationalFunction):
            return Symbolic(form, type) if any(self.algebra.within(form)) else form
        if type == NAT and not guards.is_natural(self.algebra, form):
            raise Exhausted("it could not rule out a case that never happens")
        return int(form.p) if type == NAT else form

    def operate(self, name: str, type: Type, values: Sequence[Any]) -> Any:
        forms = [v.form if isinstance(v, Symbolic) else v * ONE for v in values]
        a, b = forms[0], forms[-1]
        self.algebra.charge(_COST)
        if name in _TESTS:
            return self.test(a - b, _TESTS[name])
        if name in _POLYNOMIAL:
            result = OPERATORS[name](*forms)
            self.algebra.charge(result.height_bits())
            return self.value(result, type)
        match name:
            case "real":
                return Symbolic(a, REAL)
            case "pred":
                return 0 if self.test(a, _TESTS["equal"]) else self.value(a - 1, type)
            case "monus":
                return self.value(a - b, type) if self.test(a - b, _TESTS["at_least"]) else 0
            case "abs":
                return self.value(-a if self.test(a, _TESTS["less"]) else a, type)
            case "min" | "max":
                return values[self.test(a - b, _TESTS["less"]) == (name == "max")]
        if name == "divide" or not isinstance(b, fmpq) or b > guards.LARGEST_MODULUS:
            return self.value(guards.operation(self.algebra, type, name, a, b), type)
        remainder = self._remainder(a, int(b.p))
        return remainder if name == "remainder" else self.value((a - remainder) / b, type)

    def _remainder(self, number: RationalFunction, modulus: int) -> int:
        asked: Weight = number
        shift = 0
        if number.denominator.is_one():
            # Multiples of the modulus, and the constant, do not belong in the question.
            kept = {m: c % modulus for m, c in number.numerator.terms() if any(m)}
            asked = quotient(number.symbols, number.numerator.context().from_dict(kept), number.denominator)
            shift = int(number.numerator(*[0] * len(number.symbols)))
        unknown = guards.operation(self.algebra, NAT, "remainder", asked, fmpq(modulus))
        found = next((n for n in range(modulus - 1) if self.test(unknown - n, _TESTS["equal"])), modulus - 1)
        return (found + shift) % modulus

    def test(self, number: Weight, signs: Signs) -> bool:
        if not isinstance(number, RationalFunction) or not any(self.algebra.within(number)):
            return any(OPERATORS[name](number, fmpq()) for name, own in _TESTS.items() if own == signs)
        comparison = guards.comparison(self.algebra, number)
        known = self._known(comparison.base, self._ranges)
        for answer, possible in (True, _ANY - signs), (False, signs):
            if known.narrowed(comparison, possible).is_empty:
                return answer
        raise Undecided(number, signs)

    def _known(self, base: RationalFunction, ranges: dict[RationalFunction, Range]) -> Range:
        return ranges.get(base) or guards.widest(self.algebra, base)

    def cases[T](self, variables: Sequence[Symbol], run: Callable[[Case], T]) -> list[tuple[Case, T]]:
        """Runs until the tests on the variables are all decided. The guards of the cases add up to 1."""
        algebra = self.algebra
        pending: list[Answers] = [()]
        found = []
        while pending:
            answers = pending.pop()
            if len(answers) > self.longest:
                raise Exhausted("it tells infinitely many values of an unknown number apart")
            if (case := self._case(variables, answers)) is None:
                continue
            try:
                found.append((case, run(case)))
            except Undecided as question:
                if algebra.free(question.number).isdisjoint(case.variables.values()):
                    raise
                number = algebra.substitute(question.number, case.back())
                pending += ((*answers, (number, signs)) for signs in (question.signs, _ANY - question.signs))
        return found

    def _case(self, variables: Sequence[Symbol], answers: Answers) -> Case | None:
        algebra = self.algebra
        fresh = algebra.fresh(variables)
        own, images = list(fresh.values()), as_forms(fresh)
        while True:
            if (ranges := self._assume(answers, images)) is None:
                return None
            fixed = (
                algebra.solve(own, base - known.value) for base, known in ranges.items() if known.value is not None
            )
            if not (solved := next(filter(None, fixed), None)):
                break
            images = {variable: algebra.substitute(image, solved) for variable, image in images.items()}
        conditions = [guards.indicator(algebra, base, known) for base, known in ranges.items()]
        conditions += (guards.zero(algebra, RationalFunction.of(fresh[x]) - images[x]) for x in variables)
        if any(condition == 0 for condition in conditions):
            return None
        self._ranges.update((base, known) for base, known in ranges.items() if not algebra.free(base).isdisjoint(own))
        return Case(fresh, images, conditions)

    def _assume(self, answers: Answers, images: dict[Symbol, Weight]) -> dict[RationalFunction, Range] | None:
        """What the answers say of each base, unless they contradict each other."""
        ranges: dict[RationalFunction, Range] = {}
        self.algebra.charge(_COST * len(answers))
        for asked, signs in answers:
            number = self.algebra.substitute(asked, images)
            if not isinstance(number, RationalFunction):
                if not self.test(number, signs):
                    return None
                continue
            comparison = guards.comparison(self.algebra, number)
            ranges[comparison.base] = self._known(comparison.base, ranges).narrowed(comparison, signs)
            if ranges[comparison.base].is_empty:
                return None
        return ranges
