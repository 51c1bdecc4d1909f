"""Substitution in forms, and the atoms that bind variables.

A sum is linear, so it is taken one monomial at a time, and independent variables are summed apart. That is why the
order of independent draws leaves no trace.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from math import prod

from flint import fmpq

from pcoh.algebra import numbers
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, quotient
from pcoh.algebra.signs import coefficients_in
from pcoh.semantics.normal import guards
from pcoh.semantics.normal.atoms import Atom, Atoms, Kind, add_up, as_forms, content
from pcoh.semantics.normal.labels import labelled


class Algebra(Atoms):
    def __init__(self, loopless: bool) -> None:
        """A loop is solved as a power series in atoms, which laws such as "`rand` has mass 1" would spoil."""
        super().__init__()
        self.loopless = loopless
        self.roots: list[numbers.Number] = []

    def substitute(self, form: Weight, images: Mapping[Symbol, Weight]) -> Weight:
        """Replaces variables. A bound one is named after the height of its binder, so none is captured or shadowed."""
        affected: dict[Symbol, Atom] = {}
        pending = list(self.within(form))
        while pending:
            symbol, atom = pending.pop()
            if symbol not in affected and not atom.free.isdisjoint(images):
                affected[symbol] = atom
                pending += self.within(*atom.parts)
        done = dict(images)
        for symbol, atom in sorted(affected.items(), key=lambda item: item[1].serial):
            if symbol not in done:
                done[symbol] = self._rebuilt(atom, [self._replaced(part, done) for part in atom.parts])
        return self._replaced(form, done)

    def _replaced(self, form: Weight, images: Mapping[Symbol, Weight]) -> Weight:
        if not isinstance(form, RationalFunction):
            return form
        if len(form.symbols) == 1 and self.single(form):
            return images.get(form.symbols[0], form)
        self.charge(len(form.symbols) * (10 + len(form.numerator) // 8))
        try:
            return form.substitute(images)
        except ZeroDivisionError:
            raise Exhausted("a closed form has a pole where it is needed") from None

    def _rebuilt(self, atom: Atom, parts: list[Weight]) -> Weight:
        match atom.kind:
            case Kind.ZERO:
                return guards.zero(self, *parts)
            case Kind.SIGN:
                return guards.sign(self, *parts)
            case Kind.OPERATION:
                return guards.operation(self, atom.label[0], atom.label[1], *parts)
            case Kind.SUM:
                return self.total(atom.bound, *parts)
            case Kind.CLAUSE:
                return self.clause(atom.bound, parts[:-1], parts[-1])
            case Kind.ALIAS:
                return self.positive(*parts)
            case Kind.ROOT:
                images = zip(self.within(*atom.parts), map(self.positive, parts), strict=True)
                return self.number(numbers.substitute(self.roots[atom.label], {s: form for (s, _), form in images}))
        return self.atom(atom.kind, atom.label, parts)

    def opened(self, binder: Atom, variables: Iterable[Symbol]) -> list[Weight]:
        """The parts of an atom, with other variables for those that it binds."""
        renaming = as_forms(dict(zip(binder.bound, variables, strict=True)))
        return [self.substitute(part, renaming) for part in binder.parts]

    def number(self, number: numbers.Number) -> Weight:
        """A solution of equations as a form. Irrational ones are one atom when they are proved equal."""
        if isinstance(number, fmpq | RationalFunction):
            aliases = {symbol: atom.parts[0] for symbol, atom in self.within(number) if atom.kind is Kind.ALIAS}
            return self._replaced(number, aliases) if aliases else number
        if not isinstance(number, numbers.Algebraic | numbers.ClosedForm):
            raise Exhausted("a weight is infinite, or is only known within bounds")
        index = next((i for i, root in enumerate(self.roots) if numbers.equal(root, number)), len(self.roots))
        if index == len(self.roots):
            self.roots.append(number)
        root = self.roots[index]
        symbols = [s for s in root.symbols if s in self.table] if isinstance(root, numbers.ClosedForm) else []
        return self.atom(Kind.ROOT, index, [RationalFunction.of(symbol) for symbol in symbols])

    def positive(self, weight: Weight) -> Weight:
        """The same weight with no minus sign in sight, as the coefficients of equations must be."""
        if not isinstance(weight, RationalFunction) or all(c > 0 for c in weight.numerator.coeffs()):
            return weight
        scale = abs(content(weight))
        return scale * self.atom(Kind.ALIAS, None, [self.number(weight / scale)])

    def clause(self, variables: Sequence[Symbol], arguments: Sequence[Weight], body: Weight) -> Weight:
        """λ arguments. body. The variables are those of the arguments, in order."""
        if not variables:
            return self.atom(Kind.CLAUSE, None, [*arguments, body])
        body = self._settled(variables, body)
        height = 1 + self.height(body)
        names = {variable: self.variable(self.type(variable), (height, i)) for i, variable in enumerate(variables)}
        renaming = as_forms({old: new for old, new in names.items() if old != new})
        parts = [self.substitute(part, renaming) for part in (*arguments, body)]
        return self.atom(Kind.CLAUSE, None, parts, list(names.values()))

    def _settled(self, variables: Sequence[Symbol], body: Weight) -> Weight:
        """Where a guard gives the value of a variable, the rest of its monomial uses that value."""
        if not any(atom.kind in (Kind.ZERO, Kind.SIGN) for _, atom in self.within(body)):
            return body
        terms = []
        for coefficient, factors in self.monomials(body, variables):
            if (product := self._reduced(factors)) is not None:
                terms.append(coefficient * self._settled(variables, product))
            elif solved := next((s for s in self._solutions(variables, factors) if self._uses(factors, s) > 1), None):
                rest = self._settled(variables, self.substitute(_product(factors), solved))
                equalities = (guards.zero(self, RationalFunction.of(x) - value) for x, value in solved.items())
                terms.append(coefficient * prod(equalities, start=rest))
            else:
                terms.append(coefficient * _product(factors))
        return add_up(terms)

    def total(self, variables: Sequence[Symbol], weight: Weight) -> Weight:
        """Σ weight, over all values of the variables. Each monomial holds the entry that draws each of them."""
        if not variables:
            return weight
        return add_up(c * self._total(variables, factors) for c, factors in self.monomials(weight, variables))

    def _total(self, variables: Sequence[Symbol], factors: dict[Weight, int]) -> Weight:
        if (product := self._reduced(factors)) is not None:
            return self.total(variables, product)
        if solved := next(self._solutions(variables, factors), None):
            return self.total([x for x in variables if x not in solved], self.substitute(_product(factors), solved))
        for factor in factors:
            if (atom := self.single(factor)) and (unused := self._unused(variables, atom, factors)):
                mass = 1 - guards.zero(self, atom.parts[1]) if atom.parts[2:] else ONE
                return self.total([x for x in variables if x != unused], _product(factors) / factor * mass)
            if atom and atom.kind is Kind.SUM:
                inner = self.fresh(atom.bound)
                opened = _product(factors) / factor * self.opened(atom, inner.values())[0]
                return self.total([*variables, *inner.values()], opened)
        groups: list[tuple[frozenset[Symbol], dict[Weight, int]]] = []
        for factor, power in factors.items():
            own, group = self.free(factor).intersection(variables), {factor: power}
            for linked in [other for other in groups if other[0] & own]:
                groups.remove(linked)
                own, group = own | linked[0], group | linked[1]
            groups.append((own, group))
        assert sum(len(own) for own, _ in groups) == len(variables)
        return prod((labelled(self, sorted(own), group) for own, group in groups), start=ONE)

    def _unused(self, variables: Sequence[Symbol], atom: Atom, factors: dict[Weight, int]) -> Symbol | None:
        """The variable that an entry of `rand` or `sample` draws, if nothing else holds it."""
        if not self.loopless or atom.kind is not Kind.ENTRY or self[atom.parts[0]].label[1] not in ("rand", "sample"):
            return None
        drawn = next((x for x in variables if RationalFunction.of(x) == atom.parts[-1]), None)
        uses = sum(power for factor, power in factors.items() if drawn in self.free(factor))
        return drawn if uses == 1 and drawn not in self.free(*atom.parts[:-1]) else None

    def monomials(self, form: Weight, variables: Sequence[Symbol]) -> Iterator[tuple[Weight, dict[Weight, int]]]:
        """A form as a sum of terms: a coefficient free of the variables, and the powers of factors that are not.

        Each factor is an atom, but for one that holds what cannot be taken out of the denominator.
        """
        if not isinstance(form, RationalFunction):
            yield from [(form, {})] if form else []
            return
        symbols = form.symbols
        places = [i for i, s in enumerate(symbols) if s in self.table and not self.table[s].free.isdisjoint(variables)]
        self.charge(len(form.numerator) * (10 + len(symbols)))
        outer = reduce(lambda a, b: a.gcd(b), coefficients_in(form.denominator, places).values())
        inner = quotient(symbols, outer, form.denominator)
        scale = content(inner)
        for powers, coefficient in coefficients_in(form.numerator, places).items():
            factors: dict[Weight, int] = {
                RationalFunction.of(symbols[i]): n for i, n in zip(places, powers, strict=True) if n
            }
            yield (
                scale * quotient(symbols, coefficient, outer),
                factors | ({inner / scale: 1} if inner != scale else {}),
            )

    def _reduced(self, factors: dict[Weight, int]) -> Weight | None:
        """The product, if a law of guards makes it shorter."""
        decided: dict[Weight, tuple[Weight, Weight]] = {}
        tests = [(f, a) for f in factors if (a := self.single(f)) and a.kind in (Kind.ZERO, Kind.SIGN)]
        for factor, atom in sorted(tests, key=lambda test: test[1].kind is Kind.SIGN):
            [number] = atom.parts
            assert isinstance(number, RationalFunction)
            if factors[factor] > 1:
                square = factor if atom.kind is Kind.ZERO else 1 - guards.zero(self, number)
                return _product(factors) / factor**2 * square
            _, base, threshold, _ = guards.comparison(self, number)
            if base in decided:
                value, other = decided[base]
                if self[other].kind is Kind.ZERO:
                    return _product(factors) / factor * self._rebuilt(atom, [value - threshold])
            decided[base] = threshold, factor
        return None

    def _solutions(self, variables: Sequence[Symbol], factors: dict[Weight, int]) -> Iterator[dict[Symbol, Weight]]:
        """For each guard that fixes one of the variables, its value."""
        for atom in filter(None, map(self.single, factors)):
            if atom.kind is Kind.ZERO and (solved := self.solve(variables, atom.parts[0])):
                yield solved

    def _uses(self, factors: dict[Weight, int], variables: Iterable[Symbol]) -> int:
        return sum(not self.free(factor).isdisjoint(variables) for factor in factors)

    def solve(self, variables: Sequence[Symbol], number: Weight) -> dict[Symbol, Weight]:
        """`number` = 0 as the value of one of the variables, which is a natural; the last, if there is a choice."""
        for variable in reversed(variables):
            if isinstance(number, RationalFunction) and variable in number.symbols and self.is_natural(variable):
                for value in RationalFunction.of(variable) - number, RationalFunction.of(variable) + number:
                    if variable not in self.free(value) and guards.is_natural(self, value):
                        return {variable: value}
        return {}


def _product(factors: dict[Weight, int]) -> Weight:
    return prod((factor**power for factor, power in factors.items()), start=ONE)
