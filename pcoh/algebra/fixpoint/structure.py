"""The shape of a system: its zeros, its components, and the unknowns that can be substituted away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Any

from pcoh.algebra.components import components
from pcoh.algebra.system import Dot

type Terms = Sequence[tuple[Any, tuple[int, ...]]]
type Equations = Sequence[Terms] | Mapping[int, Terms]
# The equations of one component, whose coefficients may be of any kind of number.
type Block = dict[int, Terms]

# The most monomials that substituting one unknown may make.
GROWTH = 64
_FACTORS = itemgetter(1)


def blocks(equations: Equations, wanted: Iterable[int]) -> Iterator[tuple[Block, bool]]:
    """The components that `wanted` needs, in order, each with whether it is a cycle. A zero has no terms."""
    zeros: set[int] = set()
    done: set[int] = set()
    looping: set[int] = set()

    def live(i: int) -> Terms:
        return [term for term in equations[i] if zeros.isdisjoint(term[1])] if zeros else equations[i]

    def needs(i: int) -> Iterator[int]:
        """Lazily, since most of a long sum is done by the time that it is reached."""
        terms = equations[i]
        factors = terms.factors if terms.__class__ is Dot else chain.from_iterable(map(_FACTORS, terms))
        for j in filterfalse(done.__contains__, factors):
            if j == i:
                looping.add(i)
            yield j

    for members in components(wanted, needs):
        done.update(members)
        terms = live(members[0])
        if len(members) == 1 and not (members[0] in looping and _loops(members[0], terms)):
            if not terms:
                zeros.add(members[0])
            yield {members[0]: terms}, False
            continue
        zeros |= zeros_of({i: live(i) for i in members})
        block = {i: live(i) for i in members}
        if all(len(block[i]) == len(equations[i]) for i in members):
            yield block, True
        else:
            yield from split(block)


def split(block: Block) -> Iterator[tuple[Block, bool]]:
    for part in components(block, lambda i: {j for _, factors in block[i] for j in factors if j in block}):
        yield {i: block[i] for i in part}, len(part) > 1 or _loops(part[0], block[part[0]])


def _loops(i: int, terms: Terms) -> bool:
    return any(i in factors for _, factors in terms)


def zeros_of(block: Block) -> set[int]:
    """The unknowns that no finite derivation makes positive, if those outside the block are positive."""
    waiting: dict[int, list[tuple[int, set[int]]]] = defaultdict(list)
    zeros, ready = set(block), []
    for i, terms in block.items():
        for _, factors in terms:
            missing = zeros.intersection(factors)
            if not missing:
                ready.append(i)
                break
            for j in missing:
                waiting[j].append((i, missing))
    for j in ready:
        zeros.discard(j)
        for i, missing in waiting.pop(j, ()):
            missing.remove(j)
            if not missing:
                ready.append(i)
    return zeros


def evaluate(terms: Terms, values: Any, zero: Any) -> Any:
    total = zero
    for weight, factors in terms:
        for j in factors:
            weight = weight * values[j]
        total = total + weight
    return total


def localise(block: Block, values: Any) -> Block:
    """The block with the values of all other unknowns multiplied into its coefficients."""
    local: Block = {}
    for i, terms in block.items():
        merged: dict[tuple[int, ...], Any] = {}
        for weight, factors in terms:
            for j in factors:
                if j not in block:
                    weight = weight * values[j]
            key = tuple(sorted([j for j in factors if j in block]))
            merged[key] = merged[key] + weight if key in merged else weight
        local[i] = [(weight, key) for key, weight in merged.items()]
    return local


def is_linear(block: Block) -> bool:
    return all(len(factors) < 2 for terms in block.values() for _, factors in terms)


def jacobian(block: Block, values: Any) -> dict[int, dict[int, Any]]:
    matrix: dict[int, dict[int, Any]] = {}
    for i, terms in block.items():
        row = matrix[i] = {}
        for weight, factors in terms:
            for place, j in enumerate(factors):
                entry = weight
                for k in factors[:place] + factors[place + 1 :]:
                    entry = entry * values[k]
                row[j] = row[j] + entry if j in row else entry
    return matrix


def shrink(block: Block) -> tuple[Block, Block]:
    """Substitute away unknowns that do not occur in their own equation, while that is cheap.

    Gives the core, and the removed equations in an order in which they can be evaluated from it.
    """
    core: Block = dict(block)
    removed: Block = {}
    users: dict[int, set[int]] = defaultdict(set)
    for i, terms in core.items():
        for _, factors in terms:
            for j in factors:
                users[j].add(i)
    for limit in (1, 4, GROWTH):
        for i in sorted(core, key=lambda i: len(core[i]) * len(users[i])):
            terms = core[i]
            if i in users[i] or len(users[i]) > GROWTH:
                continue
            growth = sum(len(terms) ** js.count(i) for user in users[i] for _, js in core[user] if i in js)
            degree = max(len(js) for _, js in terms)
            if growth > limit or (degree > 1 and any(len(js) * degree > 32 for u in users[i] for _, js in core[u])):
                continue
            removed[i] = core.pop(i)
            for user in users[i]:
                core[user] = _substitute(core[user], i, terms)
            for j in {j for _, factors in terms for j in factors}:
                users[j].discard(i)
                users[j] |= users[i]
    return core, dict(reversed(removed.items()))


def _substitute(terms: Terms, i: int, replacement: Terms) -> Terms:
    merged: dict[tuple[int, ...], Any] = {}
    for weight, factors in terms:
        expanded = [(weight, tuple(j for j in factors if j != i))]
        for _ in range(factors.count(i)):
            expanded = [(a * b, js + ks) for a, js in expanded for b, ks in replacement]
        for product, js in expanded:
            key = tuple(sorted(js))
            merged[key] = merged[key] + product if key in merged else product
    return [(weight, key) for key, weight in merged.items()]
