"""The results of closed programs of ground type: ⟦M⟧, Prob∞(M, ·) and Probⁿ(M, ·)."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from flint import fmpq
lazy from sympy import Add, Symbol

from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import (
    INFINITY,
    Bounds,
    Number,
    add,
    divide,
    is_zero,
    not_negative,
    subtract,
    to_json,
    to_sympy,
)
from pcoh.api.listings import Entries
from pcoh.api.report import Report, Row
from pcoh.api.result import Result, in_order, rows_of
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.model.points import Point, show_point
from pcoh.semantics.meaning.boxes import has_interval
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.meaning.methods import ground_meaning, is_stochastic
from pcoh.semantics.syntax.types import NAT, REAL, F
lazy from pcoh.api.morphisms import morphism_of
lazy from pcoh.model.kleisli import Kleisli
lazy from pcoh.semantics.reduction.limit import prob
lazy from pcoh.semantics.reduction.results import require_observable
lazy from pcoh.semantics.reduction.steps import prob_after


class GroundResult(Result):
    """A measure on the web of a ground type. Its numbers are SymPy expressions, or `Bounds`."""

    _transient: ClassVar[tuple[str, ...]] = ("_meaning", "outcomes")
    _normalize: bool

    def __init__(self, subject: Subject, normalize: bool = False, **fields: Any) -> None:
        super().__init__(subject, _normalize=normalize, **fields)

    @abstractmethod
    def _solve(self) -> Ground: ...

    @cached_property
    def _meaning(self) -> Ground:
        return self._solve()

    def __getstate__(self) -> dict[str, Any]:
        # The outcomes travel with the result, so that the process that computes it does the work.
        return super().__getstate__() | {"_distribution": self._distribution, "_mass": self._mass}

    @cached_property
    def _distribution(self) -> Distribution:
        return self._meaning.distribution

    @cached_property
    def _mass(self) -> Number:
        return self._meaning.mass

    def _divisor(self, what: str) -> Number:
        if is_zero(self._mass):
            raise PcohError(f"there is no {what}: the mass is 0, so the program never returns", self.program.span)
        if self._mass == INFINITY:
            raise PcohError(f"there is no {what}: the mass is infinite", self.program.span)
        return self._mass

    def _scaled(self, number: Number) -> Number:
        if not self._normalize:
            return number
        share = self._rounded(divide(number, self._divisor("normalised result")))
        return replace(share, upper=min(share.upper, fmpq(1))) if isinstance(share, Bounds) else share

    def _rounded(self, number: Number) -> Number:
        """Arithmetic on bounds gives ends far longer than they are accurate."""
        return number.rounded(self._subject.budget.digits + 3) if isinstance(number, Bounds) else number

    @cached_property
    def _outcomes(self) -> dict[Point, Number]:
        outcomes = self._distribution.outcomes
        self._scaled(fmpq())
        return {point: self._scaled(outcomes[point]) for point in in_order(outcomes) if not is_zero(outcomes[point])}

    def _at(self, index: object) -> Number:
        point = self._point(index)
        if has_interval(point):
            return self._scaled(self._meaning.within(point))
        known = self.__dict__.get("_distribution")
        if known and known.complete and point in known.outcomes:
            return self._scaled(known[point])
        return self._scaled(self._meaning.at(point))

    def _statistic(self, name: str) -> Number:
        if self._subject.type not in (NAT, REAL, F(NAT), F(REAL)):
            raise PcohError(f"only a number has a {name}, and this is a {self.type}", self.program.span)
        self._divisor(name)
        found = self._rounded(self._meaning.mean() if name == "mean" else self._meaning.variance())
        return not_negative(found) if self._subject.type in (NAT, F(NAT)) else found

    @cached_property
    def _generating_function(self) -> Number | None:
        found = None if self._distribution.complete else self._meaning.generating_function()
        return None if found is None else self._scaled(found)

    def __getitem__(self, index: object) -> Any:
        """The weight of a web point, given as a Python value or as text."""
        return to_sympy(self._at(index))

    # Without this, Python would iterate by asking for entry 0, 1, 2, … for ever.
    __iter__ = None

    @cached_property
    def outcomes(self) -> Mapping[Point, Any]:
        """The non-zero entries; unless `complete`, only the first few."""
        return Entries(self._outcomes)

    @property
    def complete(self) -> bool:
        """Whether `outcomes` lists every entry that is not 0."""
        if self._distribution.complete:
            return True
        return self.space.web.is_finite and self.space.web.count == len(self._distribution.outcomes)

    @property
    def mass(self) -> Any:
        """The total weight. For a normalised result, it is the mass that was divided by."""
        return to_sympy(self._mass)

    @property
    def evidence(self) -> Literal["zero", "finite", "infinite", "unknown"]:
        """Which result normalising has: only a "finite" mass, which is not 0, gives a posterior."""
        mass = self._mass
        if isinstance(mass, Bounds) and not is_zero(mass):
            return "finite" if mass.lower > 0 and mass.upper != INFINITY else "unknown"
        return "zero" if is_zero(mass) else "infinite" if mass == INFINITY else "finite"

    @property
    def mean(self) -> Any:
        """The expected result, given that the program returns."""
        return to_sympy(self._statistic("mean"))

    @property
    def variance(self) -> Any:
        """The variance, given that the program returns."""
        return to_sympy(self._statistic("variance"))

    @property
    def generating_function(self) -> Any:
        """Σ ⟦M⟧ₙ·zⁿ for a nat result, or None if no closed form is found."""
        if self.complete and self._subject.type in (NAT, F(NAT)):
            z, weights = Symbol("z"), self.outcomes
            # A symbol of the program that is also called z would be taken for the variable.
            if any(isinstance(weight, Bounds) or weight.has(z) for weight in weights.values()):
                return None
            return Add(*(weight * z**n for n, weight in weights.items()))
        return None if self._generating_function is None else to_sympy(self._generating_function)

    def normalized(self) -> Self:
        """The same result divided by its mass."""
        copy = object.__new__(type(self))
        derived = ("_outcomes", "outcomes", "_generating_function")
        copy.__dict__.update({k: v for k, v in self.__dict__.items() if k not in derived}, _normalize=True)
        copy._scaled(fmpq())
        return copy

    def _missing(self) -> str:
        return "does not return"

    def _difference(self, whole: Number, part: Number) -> Number:
        """Bounds are rounded, or they would have all the digits down to those of the lightest outcome."""
        rest = subtract(whole, part)
        return rest.rounded(self._subject.budget.digits + 3) if isinstance(rest, Bounds) else rest

    def _totals(self) -> list[Row]:
        if self._normalize:
            return [Row("divided by the mass", self._mass)]
        if not is_stochastic(self._subject.core):
            return [Row("mass (the evidence)", self._mass)]
        missing = self._difference(fmpq(1), self._mass)
        return [Row("mass", self._mass)] + [Row(self._missing(), missing, bar=True)] * (not is_zero(missing))

    def report(self, at: Sequence[str] = (), statistics: Sequence[str] = ()) -> Report:
        """All outcomes; or only the entries `at` and the `statistics` ("mean", "variance") that are asked for."""
        if at or statistics:
            rows = [Row(show_point(self._point(text)), self._at(text), bar=True) for text in at]
            totals = self._totals() if statistics or self._normalize else []
            given = ", given that it returns" * any(row.label == self._missing() for row in totals)
            return self._report(rows, [*(Row(name + given, self._statistic(name)) for name in statistics), *totals], [])
        rows, totals = rows_of(self._outcomes, bar=True), self._totals()
        if not self.complete:
            rest = self._difference(self._mass, add(*self._distribution.outcomes.values()))
            totals.insert(0, Row("all other results", self._scaled(not_negative(rest)), bar=True))
        if self._generating_function is not None:
            totals.append(Row("generating function", self._generating_function))
        return self._report(rows, totals, [])

    def to_json(self, at: Sequence[str] = (), statistics: Sequence[str] = ()) -> dict[str, Any]:
        found: dict[str, Any] = {"type": self.type}
        if at:
            found["at"] = {text: to_json(self._at(text)) for text in at}
        found |= {name: to_json(self._statistic(name)) for name in statistics}
        if not at and not statistics:
            found["outcomes"] = {show_point(point): to_json(number) for point, number in self._outcomes.items()}
            found["complete"] = self.complete
            if self._generating_function is not None:
                found["generating_function"] = to_json(self._generating_function)
        if not at or statistics or self._normalize:
            found["mass"] = to_json(self._mass)
        return found


class GroundDenotation(GroundResult):
    """⟦M⟧ for a closed term of ground type."""

    def _solve(self) -> Ground:
        return ground_meaning(self._subject.core, self._subject.budget)

    @property
    def morphism(self) -> Kleisli:
        """The same thing as a morphism of Pcoh_! from ⊤."""
        return morphism_of(self)


class Probabilities(GroundResult):
    """Prob∞(M, ·), or Probⁿ(M, ·) for n = `steps`, from the reduction rules alone."""

    steps: int | None

    def _solve(self) -> Ground:
        subject = self._subject
        if self.steps is None:
            return _Limit(subject)
        return Ground(prob_after(subject.typed, self.steps, subject.budget))

    def _name(self) -> tuple[str, str]:
        if self.steps is None:
            return "Prob∞(M, ·)", r"\mathrm{Prob}^\infty(M, \cdot)"
        return f"Prob^{self.steps}(M, ·)", rf"\mathrm{{Prob}}^{{{self.steps}}}(M, \cdot)"

    def _missing(self) -> str:
        return super()._missing() if self.steps is None else "has not returned"


class _Limit(Ground):
    """Prob∞. One point can be exact where the whole is not, so nothing is computed until it is asked for."""

    def __init__(self, subject: Subject) -> None:
        require_observable(subject.typed)
        self._subject = subject

    def _prob(self, *at: Point) -> Distribution:
        return prob(self._subject.typed, self._subject.budget, at)

    @cached_property
    def distribution(self) -> Distribution:
        return self._prob()

    def at(self, point: Point) -> Number:
        known = self.__dict__.get("distribution")
        found = known if known and known.complete else self._prob(point)
        if found.complete:
            self.distribution = found
        return Ground(found).at(point)
