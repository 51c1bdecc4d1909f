"""Making shapes agree: exactly (`unify`), or up to taking a nat for a real (`flow`)."""

from pcoh.errors import PcohError, Span, abridged
from pcoh.semantics.checking.shapes import (
    Blame,
    Fixed,
    Formed,
    Number,
    Shape,
    Unknown,
    describe,
    find,
    leaves,
    shape_of,
    within_limits,
)
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.terms import Language

_ROUNDING = "a real is never taken for a nat: `/` is exact, and `//` divides naturals, rounding down"
_SLIPS: dict[object, str] = {
    types.Arrow: "is an argument missing? A negative one needs brackets, as in `f (-1)`",
    types.Product: "a function takes its arguments as `f a b`, and `f (a, b)` gives it one pair",
}


class Solver:
    def __init__(self, language: Language) -> None:
        self.language = language
        # For each definition that is being inferred, the flows between two unknowns that arose in it.
        self._deferred: list[list[tuple[Shape, Shape, Blame]]] = [[]]
        self._work: list[tuple[Shape, Shape, Blame, bool]] = []
        self._unfolded: dict[Fixed, Shape] = {}
        self._assumed: set[tuple[Shape, Shape]] = set()

    @property
    def level(self) -> int:
        return len(self._deferred) - 1

    def unknown(self, computation: bool = False) -> Unknown:
        return Unknown(self.level, computation)

    def number(self) -> Number:
        return Number(self.level)

    def enter(self) -> None:
        self._deferred.append([])

    def leave(self) -> None:
        """Ends a definition. Unknowns that still flow into one another are taken to be the same."""
        for actual, expected, blame in self._deferred[-1]:
            if isinstance(find(actual), Unknown):
                self._solve(actual, expected, blame, exact=True)
        self._deferred.pop()

    def flow(self, blame: Blame) -> None:
        self._solve(blame.actual, blame.expected, blame, exact=False)

    def unify(self, blame: Blame) -> None:
        self._solve(blame.actual, blame.expected, blame, exact=True)

    def head(self, shape: Shape, span: Span | None) -> Shape:
        """The shape, with no `Fix` at its head."""
        shape = find(shape)
        if not (isinstance(shape, Fixed) and isinstance(shape.type, types.Recursive)):
            return shape
        if shape not in self._unfolded:
            self._unfolded[shape] = shape_of(within_limits(types.unfold(shape.type), span))
        return self._unfolded[shape]

    def _solve(self, actual: Shape, expected: Shape, blame: Blame, exact: bool) -> None:
        self._push(actual, expected, blame, exact)
        while self._work:
            actual, expected, blame, exact = self._work.pop()
            actual, expected = find(actual), find(expected)
            if actual is expected or (isinstance(actual, Fixed) and actual == expected):
                continue
            if isinstance(actual, Unknown) or isinstance(expected, Unknown):
                self._determine(actual, expected, blame, exact)
            elif isinstance(actual, Fixed) or isinstance(expected, Fixed):
                self._unfold(actual, expected, blame)
            elif isinstance(actual, Number) and isinstance(expected, Number):
                if not order(actual, expected) or (exact and not order(expected, actual)):
                    raise mismatch(blame._replace(hint=blame.hint or _ROUNDING))
            elif isinstance(actual, Formed) and isinstance(expected, Formed) and actual.former is expected.former:
                pairs = list(zip(actual.parts, expected.parts, strict=True))
                if actual.former is types.Arrow:
                    pairs[0] = pairs[0][::-1]
                self._work.extend((a, b, blame, exact or self._rigid(actual)) for a, b in reversed(pairs))
            else:
                raise mismatch(blame)

    def _push(self, actual: Shape, expected: Shape, blame: Blame, exact: bool) -> None:
        if isinstance(find(actual), Formed) and isinstance(find(expected), Formed):
            for shape in (actual, expected):
                leaves(shape, blame.span)
        self._work.append((actual, expected, blame, exact))

    def _rigid(self, shape: Formed) -> bool:
        """A value of pCBPV cannot take another apart, so it cannot convert the numbers inside."""
        return self.language == "cbpv" and shape.former in (types.Product, types.Sum)

    def _unfold(self, actual: Shape, expected: Shape, blame: Blame) -> None:
        """Recursive types are equal when assuming so leads to no mismatch."""
        heads = self.head(actual, blame.span), self.head(expected, blame.span)
        if heads == (actual, expected):
            raise mismatch(blame)
        if (actual, expected) not in self._assumed:
            self._assumed.add((actual, expected))
            self._work.append((*heads, blame, True))

    def _determine(self, actual: Shape, expected: Shape, blame: Blame, exact: bool) -> None:
        if isinstance(actual, Unknown) and isinstance(expected, Unknown):
            if exact:
                fewer, more = sorted((actual, expected), key=lambda unknown: len(unknown.waiting))
                more.waiting += fewer.waiting
                fewer.link, more.level = more, min(more.level, fewer.level)
            else:
                for waiting in (actual.waiting, expected.waiting, self._deferred[-1]):
                    waiting.append((actual, expected, blame))
            return
        unknown, known = (actual, expected) if isinstance(actual, Unknown) else (expected, actual)
        assert isinstance(unknown, Unknown)
        if unknown in leaves(known, blame.span):
            hint = "a type cannot contain itself" + ", unless it is written with `Fix`" * (self.language == "cbpv")
            raise mismatch(blame._replace(hint=hint))
        loose = not exact and (unknown is expected or isinstance(known, Number))
        unknown.link = self._loosened(known, unknown.level) if loose else known
        for leaf in leaves(unknown, blame.span):
            if isinstance(leaf, (Unknown, Number)):
                leaf.level = min(leaf.level, unknown.level)
        for flow in unknown.waiting:
            self._push(*flow, exact=False)
        self._work.append((actual, expected, blame, exact))

    def _loosened(self, shape: Shape, level: int) -> Shape:
        """The shape with new numbers for those that it gives out, so that they can be real when these are not."""
        shape = find(shape)
        if isinstance(shape, Number):
            return Number(level)
        if not isinstance(shape, Formed) or self._rigid(shape):
            return shape
        kept = 1 if shape.former is types.Arrow else 0
        return Formed(shape.former, (*shape.parts[:kept], *(self._loosened(p, level) for p in shape.parts[kept:])))


def order(low: Number, high: Number) -> bool:
    """Makes `high` real whenever `low` is, unless that is impossible."""
    if low.real and high.natural:
        return False
    if low is high or low.natural or high.real:
        return True
    if not low.real and not high.natural:
        low.above.append(high)
        high.below.append(low)
        return True
    real = low.real
    pending = [high if real else low]
    while pending:
        number = pending.pop()
        if not number.real and not number.natural:
            number.real, number.natural = real, not real
            pending.extend(number.above if real else number.below)
    return True


def mismatch(blame: Blame) -> PcohError:
    actual, expected = (abridged(text, 300) for text in describe(blame.span, blame.actual, blame.expected))
    found, wanted = (getattr(find(shape), "former", None) for shape in (blame.actual, blame.expected))
    hint = blame.hint or (_SLIPS.get(found, "") if found is not wanted else "")
    hint = hint and f"; {hint}"
    return PcohError(f"this has type {actual}, but {expected} is expected{hint}", blame.span)
