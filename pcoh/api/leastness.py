"""The part of a derivation that says why a solution is the least."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pcoh.algebra.numbers import Bounds, Number, decimal, equal, is_symbolic, to_text
from pcoh.api.board import Line, Paragraph, formula, joined, number
from pcoh.api.equations import polynomial
from pcoh.api.report import Formula
from pcoh.proofs.derivation.leastness import FEW, Component, Solution


@dataclass(frozen=True)
class Leastness:
    """`is_generic` says that the symbols include entries of arguments, and `is_bounded` that no weight passes 1."""

    solution: Solution
    names: Sequence[Formula]
    is_generic: bool
    is_bounded: bool

    def paragraphs(self) -> Iterator[Paragraph]:
        solution = self.solution
        if not solution.components:
            yield "No unknown depends on itself, so there is one solution, and substitution gives it."
            return
        yield (
            "A fixpoint is the limit of its unfoldings, starting from the program that never returns. So ⟦M⟧ is the"
            " least non-negative solution, the one that iteration from 0 approaches."
            + " The entries of the arguments are taken to be small."
            * self.is_generic
        )
        told: set[str] = set()
        for component in solution.components:
            # Several equations of one kind share their reason.
            if (reason := self._reason(component)) not in told or len(component.members) > 1:
                yield reason
            told.add(reason)
            yield from self._facts(component)
        if solution.others:
            linear = sum(solution.others)
            yield (
                f"Abridged: of the groups of mutually recursive unknowns, {len(solution.others):,} more"
                f" ({linear:,} linear, {len(solution.others) - linear:,} not) are solved in turn and not shown."
            )
        if solution.has_substitutions:
            yield "Each unknown that is on no cycle follows by substitution."

    def _reason(self, component: Component) -> str:
        count = len(component.members)
        values = [self.solution.values[i] for i in component.members if i in self.solution.values]
        group = f"A group of {count:,} unknowns depend on each other" if count > 1 else "An unknown depends on itself"
        if component.kind == "infinite":
            return f"{group}, and no finite non-negative values satisfy the equations: the iterates grow to ∞."
        if component.kind == "enclosed":
            reason = next(x.reason for x in values if isinstance(x, Bounds)).rstrip(".")
            above = ", or the fact that probabilities sum to at most 1," * self.is_bounded
            return (
                f"{group}, and the solution is only enclosed, because {reason}. Newton's iterates from 0 are below the"
                f" least solution, and any U ≥ 0 with F(U) ≤ U{above} bounds it above."
            )
        symbolic = any(map(is_symbolic, values))
        where = "Wherever the solution is finite, " if symbolic and not self.is_bounded else ""
        if component.kind == "linear" and count == 1:
            start = f"{where}an" if where else "An"
            return f"{start} equation X = β + α·X has α < 1 here, and so just one finite solution, β/(1 − α)."
        if component.kind == "linear":
            return (
                f"{group} linearly: X = A·X + B, with B ≠ 0. {where + 'it' if where else 'The solution below'} is"
                " positive, so A·X ≤ X with strict inequality somewhere. Hence the spectral radius of A is below 1,"
                " and there is no other finite solution."
            )
        test = "the slope F'(X)" if count == 1 else "the spectral radius of the Jacobian J of F"
        start = f"{group} non-linearly, as X = F(X), so there can be several solutions."
        symbols = "symbols" if self.is_generic else "parameters"
        each = f" This is decided for each value of the {symbols}, so the branch can change with them." * symbolic
        return f"{start} As F is convex, a positive solution is the least exactly when {test} is at most 1 there.{each}"

    def _facts(self, component: Component) -> Iterator[Paragraph]:
        values, members = self.solution.values, component.members
        if component.kind == "linear" and component.polynomial and component.slope is not None:
            a, b = number(component.slope), number(component.polynomial[0])
            yield Line(formula("α = ", a, ",  β = ", b, ",  so  ", self._value(members[0])))
            return
        if component.polynomial:
            monomials: list[Any] = [(weight, (0,) * power) for power, weight in component.polynomial.items()]
            yield Line(formula("X = ", self.names[members[0]], ",  F(X) = ", polynomial(monomials, [formula("X")])))
        if component.fixpoints is not None:
            symbolic = any(is_symbolic(n) for n in (component.polynomial or {}).values())
            label = formula("the roots of X = F(X)" if symbolic else "the non-negative solutions")
            if len(members) > 1:
                label = formula(label, " for (", joined([self.names[i] for i in members], ", "), ")")
            yield Line(formula(label, ":  ", joined([_vector(point) for point in component.fixpoints], ",  ")))
        yield from (Line(self._value(i), beside(values[i])) for i in members[:FEW])
        if len(members) > FEW:
            yield Line(formula("…"), f"and {len(members) - FEW:,} more")
        if component.slope is not None:
            critical = equal(component.slope, 1)
            test = formula("F'(X) = ", number(component.slope), "" if critical else " < 1")
            yield Line(test, "critical, and still the least" if critical else "so this is the least")
        if component.direction and component.image:
            test = formula("v = ", _vector(component.direction), " > 0,  J·v = ", _vector(component.image), " ≤ v")
            yield Line(test, "so the spectral radius is at most 1")

    def _value(self, unknown: int) -> Formula:
        return equals(self.names[unknown], self.solution.values[unknown])


def equals(name: Formula | str, value: Number) -> Formula:
    return formula(name, " ∈ " if isinstance(value, Bounds) else " = ", number(value))


def beside(value: Number) -> str:
    """The decimal, where it says something more."""
    rounded = None if isinstance(value, Bounds) else decimal(value)
    return "" if rounded is None or rounded == to_text(value) else f"({rounded})"


def _vector(entries: Sequence[Number]) -> Formula:
    if len(entries) == 1:
        return number(entries[0])
    return formula("(", joined([number(entry) for entry in entries[:FEW]], ", "), ", …" * (len(entries) > FEW), ")")
