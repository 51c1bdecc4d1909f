"""Contexts that may separate two terms whose matrices differ at a point, the simplest first."""

from collections.abc import Collection, Iterator
from itertools import islice, product
from random import Random
from typing import Any

from flint import fmpq

from pcoh.algebra.rational import Weight
from pcoh.model.points import Multiset, Point
from pcoh.proofs.testing_terms import Mixture, Writer
from pcoh.semantics.compiler import core as c
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import BOOL, NAT, UNIT, F, Type, U, is_ground, unfold
from pcoh.trampoline import Recursion, run

_SIMPLE = 12
_COMBINATIONS = 2000
_RANDOM = 6
_FEW_CALLS = 4
_STOCK: dict[Type, tuple[str, ...]] = {NAT: ("0",), BOOL: ("true",), UNIT: ("()",)}
_USES: dict[Type, tuple[str, ...]] = {NAT: ("x + 1", "x + x"), BOOL: ("not x", "x && x")}
_COINS: dict[Type, str] = {NAT: "coin", BOOL: "flip"}


def contexts(
    program: TypedProgram, core: c.Core, point: Point, taken: Collection[str]
) -> tuple[list[tuple[str, Point]], Iterator[tuple[str, Point]]]:
    """Contexts with familiar arguments, and then testing terms; each with the result to observe."""

    def written(mixture: Mixture) -> tuple[str, Point]:
        return Writer(program, core, mixture, taken).context(point, program.main.type)

    random = Random(0)

    def generic(multiset: Multiset) -> list[tuple[Point, Weight]]:
        return [(b, fmpq(random.randrange(1, 100), 100 * len(multiset))) for b in multiset]

    def rough(multiset: Multiset) -> list[tuple[Point, Weight]]:
        shares = [random.randrange(1, 4) for _ in multiset.support]
        return [(b, fmpq(share, sum(shares) + 1)) for b, share in zip(multiset.support, shares, strict=True)]

    # The last ones are T(a) itself, which separates at all probabilities but the roots of a power series.
    mixtures: list[Mixture] = [_uniform, _partial, rough, rough, *[generic] * _RANDOM]
    return _simple(program, core, point, taken), map(written, mixtures)


def _uniform(multiset: Multiset) -> list[tuple[Point, Weight]]:
    return [(b, fmpq(1, len(multiset.support))) for b in multiset.support]


def _partial(multiset: Multiset) -> list[tuple[Point, Weight]]:
    return [(b, fmpq(1, len(multiset.support) + 1)) for b in multiset.support]


def _simple(program: TypedProgram, core: c.Core, point: Point, taken: Collection[str]) -> list[tuple[str, Point]]:
    """The test for the point, with other arguments in the place of those that it plays."""
    writer = Writer(program, core, _uniform, taken)
    options: list[list[str]] = []

    def hole(inner: Any, type: Type) -> Recursion[str]:
        options.append(
            list(dict.fromkeys(_familiar(writer, inner, type, taken) or [(yield writer.value(inner, type))]))
        )
        return f"{{{len(options) - 1}}}"

    template, observe = writer.context(point, program.main.type, play=hole)
    choices = sorted(islice(product(*options), _COMBINATIONS), key=lambda texts: sum(map(_complexity, texts)))
    return [(template.format(*texts), observe) for texts in choices[:_SIMPLE]]


def _complexity(text: str) -> int:
    return len(text.split()) + any(word in text for word in (*_COINS.values(), "omega"))


def _familiar(writer: Writer, point: Any, type: Type, taken: Collection[str]) -> list[str]:
    """Thunks that return a constant, toss a coin, or pass on an argument."""
    if not isinstance(shape := unfold(type), U):
        return []
    domains, result = c.signature(shape.computation)
    assert isinstance(result, F)
    if not is_ground(result.value, writer.core.datatypes):
        return []
    ends = point.support
    for _ in domains:
        ends = [end.result for end in ends]
    constants = list(dict.fromkeys(run(writer.value(end, result.value)) for end in ends))
    bodies = [writer.word("return", text) for text in constants[:3] or _STOCK.get(result.value, ())]
    bodies += [coin] if (coin := _COINS.get(result.value)) and coin not in taken else []
    bodies += ["omega"] if not point else []
    names = [writer.name("x") for _ in domains]
    for name, domain in zip(names, domains, strict=True):
        if domain in (U(result), result.value):
            bodies.append(writer.word("force" if isinstance(domain, U) else "return", name))
            if writer.language != "cbpv" and result.value in _COINS:
                # Squaring a probability many times over makes it too long to hold.
                bodies += (body.replace("x", name) for body in _USES[result.value][: 1 + (len(point) <= _FEW_CALLS)])
    return [writer.word("thunk", writer.function(names, body)) for body in bodies]
