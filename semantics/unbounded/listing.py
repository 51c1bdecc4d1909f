"""The small values of a grammar, built from the bottom up, with the equations of their weights."""

import math
from collections.abc import Hashable, Iterator
from itertools import product
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.components import components
from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.unbounded.equations import Rule
from pcoh.semantics.unbounded.grammar import Grammar, Nonterminal, Path
from pcoh.semantics.unbounded.machine import SymbolicMachine, variables
from pcoh.semantics.unbounded.symbolic import Affine, Draw, Var

# Stands for every value that is too large, or that no result holds.
LARGE = "large"
# The source of the results themselves.
RESULTS = "results"


class Listing:
    """A production has values with draws in them, the draws, and the unknowns that weigh it."""

    def __init__(self, machine: SymbolicMachine, grammar: Grammar, results: list[tuple[Any, list[Draw]]]) -> None:
        self._machine = machine
        self._grammar = grammar
        self._sizes: dict[Cell, int] = {}
        self._productions: dict[Any, list[tuple[tuple[Any, ...], list[Draw], tuple[Hashable, ...]]]] = {
            RESULTS: [((value,), draws, ()) for value, draws in results]
        }
        self._order = list(components([RESULTS], self._sources))
        places = list(components([(RESULTS, 0)], lambda place: [inner for inner, _ in self._inside(place)]))
        self._held = {place for component in places for place in component}
        self.finite = not any(
            grows and inner in component
            for component in map(set, places)
            for place in component
            for inner, grows in self._inside(place)
        )

    def _sources(self, source: Any) -> list[Any]:
        if isinstance(source, Nonterminal):
            self._productions[source] = [
                (final.parts, _draws(final.parts), (Path(source.node, final),))
                for final in self._grammar.finals(source)
            ]
        return [origin for _, draws, _ in self._productions[source] for origin, _ in draws]

    def _inside(self, place: tuple[Any, int]) -> Iterator[tuple[tuple[Any, int], bool]]:
        """The parts of draws that a part is made of, and whether it may be more than they are."""
        for values, _, _ in self._productions[place[0]]:
            value = values[place[1]]
            for x in variables(value):
                if x.is_drawn:
                    yield (x.origin, x.part), value not in (x, Affine(0, ((x, 1),)))

    def rules(self, bound: float, limit: int) -> tuple[list[Any], dict[Hashable, list[Rule]]]:
        """The results up to size `bound`, and LARGE for any others. Each has the unknown (RESULTS, (value,))."""
        found: dict[Any, list[tuple[Any, ...]]] = {source: [] for source in self._productions}
        rules: dict[Hashable, list[Rule]] = {}
        done: dict[tuple[Any, int], list[int]] = {}
        for component in self._order:
            before = -1
            while before < len(rules):
                before = len(rules)
                for source in component:
                    for position, (values, draws, paid) in enumerate(self._productions[source]):
                        lists = [found[origin] for origin, _ in draws]
                        old, done[source, position] = done.get((source, position)), list(map(len, lists))
                        limit -= 1
                        for choice in _fresh(lists, old, done[source, position]):
                            if (limit := limit - 1) < 0:
                                raise Exhausted("there are too many results to list")
                            made = self._make(source, values, dict(zip(draws, choice, strict=True)), bound)
                            if (source, made) not in rules:
                                found[source].append(made)
                            used = [(origin, chosen) for (origin, _), chosen in zip(draws, choice, strict=True)]
                            rules.setdefault((source, made), []).append((ONE, 0, (*paid, *used)))
        return [value for (value,) in found[RESULTS]], rules

    def _make(self, source: Any, values: tuple[Any, ...], chosen: dict[Draw, Any], bound: float) -> tuple[Any, ...]:
        def image(variable: Var) -> Any:
            return chosen[variable[:2]][variable.part] if variable.is_drawn else None

        made = []
        for position, value in enumerate(values):
            if (source, position) not in self._held or any(image(x) is LARGE for x in variables(value)):
                made.append(LARGE)
            else:
                value = self._machine.substitute(value, image)
                made.append(value if bound == math.inf or self._size(value) <= bound else LARGE)
        return tuple(made)

    def _size(self, value: Any) -> int:
        """A value is at least as large as any part that it is built from."""
        pending = [value]
        while pending:
            cell = pending.pop()
            if isinstance(cell, Cell) and cell not in self._sizes:
                if waiting := [part for part in cell.parts if isinstance(part, Cell) and part not in self._sizes]:
                    pending += cell, *waiting
                else:
                    self._sizes[cell] = 1 + sum(map(self._size, cell.parts))
        return self._sizes[value] if isinstance(value, Cell) else value if value.__class__ is int else 0


def _draws(values: tuple[Any, ...]) -> list[Draw]:
    return list(dict.fromkeys(x[:2] for x in variables(values) if x.is_drawn))


def _fresh(lists: list[list[Any]], old: list[int] | None, new: list[int]) -> Iterator[tuple[Any, ...]]:
    """Each choice from the first `new` of the lists that is not one from the first `old`."""
    if old is None:
        yield from product(*(values[:n] for values, n in zip(lists, new, strict=True)))
        return
    for k, values in enumerate(lists):
        if old[k] < new[k]:
            ends = [*old[:k], *new[k:]]
            choices = [others[:end] for others, end in zip(lists, ends, strict=True)]
            choices[k] = values[old[k] : new[k]]
            yield from product(*choices)
