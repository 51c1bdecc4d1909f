r"""The testing terms of full abstraction: P(a) plays a web point, and T(a) tests for it.

    P([b₁ … bₖ]) = thunk (Σ uᵢ/k · P(bᵢ))       T([b₁ … bₖ]) V = T(b₁) (force V); …; T(bₖ) (force V)
    P(a -> b)    = λx. T(a) x; P(b)             T(a -> b) M    = T(b) (M P(a))

Each u is a parameter of its own. In ⟦T(a) M⟧, the coefficient of the product of all the uᵢ/k is ⟦M⟧ₐ times a positive
integer that depends on a alone. The terms follow the types of the core, so the three languages only differ in the words
that they leave out.

>>> from pcoh.semantics.checking import check
>>> from pcoh.semantics.syntax import parse
>>> print(terms_for(check(parse(r"\x: nat. x")), "[3] -> 3").test)
param u1
\f: nat -> nat. assume (f (if flip(u1) then 3 else omega) = 3)
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from flint import fmpq

from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.errors import PcohError
from pcoh.markup import html_output, html_table
from pcoh.model.points import Interval, Multiset, Point, show_point
from pcoh.model.spaces import point_of
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.meaning.application import space, whole_type
from pcoh.semantics.meaning.boxes import has_interval
from pcoh.semantics.meaning.values import parts
from pcoh.semantics.syntax import Program, parse, show_type
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import BOOL, REAL, UNIT, Arrow, F, Type, U, constructors, is_ground, unfold
from pcoh.trampoline import Recursion, each, run

# The points of a multiset that a thunk plays, each with its probability.
type Mixture = Callable[[Multiset], Sequence[tuple[Point, Weight]]]
type Player = Callable[[Any, Type], Recursion[str]]


@dataclass(frozen=True)
class TestingTerms:
    """P(a) and T(a), as programs. T(a) is a context: in pCBPV it takes a thunk."""

    __test__ = False  # pytest collects by name

    play: Program
    test: Program

    def __str__(self) -> str:
        return f"# P(a)\n{self.play}\n\n# T(a)\n{self.test}"

    def _repr_html_(self) -> str:
        return html_output(html_table([["P(a)", self.play._repr_html_()], ["T(a)", self.test._repr_html_()]]))


def terms_for(program: TypedProgram, point: object) -> TestingTerms:
    """The terms for a point of the program's type, with its variables as leading arguments."""
    core = lower(program)
    if program.variables and program.language == "cbv":
        raise PcohError("by value, testing terms are for closed programs: write the variables as arguments")
    point = point_of(space(whole_type(core), core), point)
    type = program.main.type
    for _, domain in reversed(program.variables):
        type = Arrow(domain, type)
    declarations = [
        f"type {name} = " + " | ".join(_built(tag, map(show_type, fields)) for tag, fields in cases.items())
        for name, cases in program.datatypes.items()
    ]

    def written(write: Callable[[Writer], str]) -> Program:
        names: list[str] = []

        def mixture(multiset: Multiset) -> list[tuple[Point, Weight]]:
            names.extend(new := [f"u{len(names) + i + 1}" for i in range(len(multiset))])
            weights = (RationalFunction.of(Symbol(name, "parameter")) / len(new) for name in new)
            return list(zip(multiset, weights, strict=True))

        term = write(Writer(program, core, mixture))
        lines = [f"param {', '.join(names)}"] * bool(names) + declarations + [f"def main = {term}"]
        return parse("\n".join(lines), "<testing term>", program.language)

    return TestingTerms(
        written(lambda writer: f"({writer.play(point)} : {show_type(type)})"),
        written(lambda writer: writer.context(point, type, bare=False)[0]),
    )


class Step(NamedTuple):
    """Text around the rest of a test. One that compares the result of a computation with a point says which."""

    before: str
    after: str = ""
    observes: tuple[str, Point] | None = None


class Writer:
    def __init__(self, program: TypedProgram, core: c.Core, mixture: Mixture, taken: Collection[str] = ()) -> None:
        """Built-ins whose names are `taken` are avoided where they have another."""
        self.language, self.core, self.mixture = program.language, core, mixture
        self.flip = "bernoulli" if "flip" in taken else "flip"
        self._taken = {tag for cases in core.datatypes.values() for tag in cases}

    def name(self, hint: str) -> str:
        candidates = (f"{hint}{index or ''}" for index in count())
        self._taken.add(found := next(name for name in candidates if name not in self._taken))
        return found

    def word(self, word: str, text: str) -> str:
        """`thunk`, `force` or `return`, which only pCBPV writes."""
        return f"({word} {text})" if self.language == "cbpv" else text

    def play(self, point: Point) -> str:
        return run(self.choice([(point, fmpq(1))], whole_type(self.core)))

    def context(self, point: Point, type: Type, bare: bool = True, play: Player | None = None) -> tuple[str, Point]:
        """T(a) for a program of a source type, and the result to observe. If `bare`, the last test is left to that."""
        whole, play = whole_type(self.core), play or self.value
        name = self.name("x" if isinstance(whole, F) and is_ground(whole.value, self.core.datatypes) else "f")
        if self.language == "cbv" and isinstance(whole, F) and not is_ground(whole.value, self.core.datatypes):
            steps = run(self.test_value(point, whole.value, name, play))
        else:
            steps = run(self.test(point, whole, self.word("force", name), play))
        last, observed = self.word("return", "()"), steps[-1].observes if steps else None
        if observed and bare:
            last = observed[0]
            steps.pop()
        elif steps and steps[-1].before.endswith("; ") and not steps[-1].after:
            last = steps.pop().before.removesuffix("; ")
        domain = show_type(U(type) if self.language == "cbpv" else type)
        return f"\\({name}: {domain}). {_around(steps, last)}", observed[1] if observed and bare else ()

    def value(self, point: Any, type: Type) -> Recursion[str]:
        if isinstance(shape := unfold(type), U):
            return self.word("thunk", (yield self.choice(self.mixture(point), shape.computation)))
        if compound := parts(point, type, self.core.datatypes):
            return _built(compound[0], (yield each(self.value(*field) for field in compound[1])))
        if isinstance(point, Interval):
            raise PcohError(f"a term plays one real, not the interval {point}")
        return _real(point) if shape == REAL else show_point(point)

    def choice(self, options: Sequence[tuple[Any, Weight]], type: Type) -> Recursion[str]:
        """The computation that plays each point with its probability."""
        domains, result = c.signature(type)
        assert isinstance(result, F)
        names = [self.name("x") for _ in domains]
        steps, last = list[Step](), "omega"
        left: Weight = fmpq(1)
        for index, (point, weight) in enumerate(options):
            tests: list[Step] = []
            for name, domain in zip(names, domains, strict=True):
                tests += yield self.test_value(point.argument, domain, name, self.value)
                point = point.result
            body = f"({_around(tests, self.word('return', (yield self.value(point, result.value))))})"
            bias, left = weight / left, left - weight
            if bias == 1:
                last = body
                break
            toss = self.flip if bias == fmpq(1, 2) and self.flip == "flip" else f"{self.flip}({bias})"
            if isinstance(bias, RationalFunction) and steps:
                earlier = "".join(f" - {other * len(options)}" for _, other in options[:index])
                toss = f"{self.flip}({weight * len(options)} / ({len(options)}{earlier}))"
            if self.language == "cbpv":
                steps.append(Step(f"let {(side := self.name('b'))} = {toss} in "))
                toss = side
            steps.append(Step(f"if {toss} then {body} else "))
        return self.function(names, _around(steps, last))

    def function(self, names: Sequence[str], body: str) -> str:
        return f"(\\{' '.join(names)}. {body})" if names else f"({body})"

    def test(self, point: Any, type: Type, computation: str, play: Player) -> Recursion[list[Step]]:
        while isinstance(type, Arrow):
            computation = f"({computation} {(yield play(point.argument, type.domain))})"
            point, type = point.result, type.codomain
        assert isinstance(type, F)
        if type.value == UNIT:
            return [Step(f"{computation}; ", "", (computation, point))]
        ground = is_ground(type.value, self.core.datatypes)
        inline = ground and self.language != "cbpv" and not has_interval(point)
        name = computation if inline else self.name("y")
        steps: list[Step] = yield self.test_value(point, type.value, name, play)
        steps = steps if inline else [Step(f"let {name} = {computation} in "), *steps]
        if not ground:
            return steps
        before, after = "".join(step.before for step in steps), "".join(step.after for step in reversed(steps))
        return [Step(before, after, (computation, point))]

    def test_value(self, point: Any, type: Type, name: str, play: Player) -> Recursion[list[Step]]:
        shape = unfold(type)
        if isinstance(shape, U):
            tests = yield each(self.test(b, shape.computation, self.word("force", name), play) for b in point)
            return [step for test in tests for step in test]
        if isinstance(point, Interval):
            ends = [(point.lower, ">="), (point.upper, "<=")]
            return [Step(f"assume ({name} {order} {_real(end)}); ") for end, order in ends if end is not None]
        if shape in (UNIT, BOOL):
            return [Step(f"assume {name if point else f'(not {name})'}; ")] if shape == BOOL else []
        if is_ground(type, self.core.datatypes) and not has_interval(point):
            return [Step(f"assume ({name} = {(yield self.value(point, type))}); ")]
        tag, fields = parts(point, type, self.core.datatypes) or ("", [])
        names = [self.name("y") for _ in fields]
        others = [(other, types) for other, types in constructors(type, self.core.datatypes).items() if other != tag]
        failures = "".join(f" | {_built(other, ['_'] * len(types))} -> omega" for other, types in others)
        opening = Step(f"(case {name} of {_built(tag, names)} -> (", f"){failures})")
        steps = [Step(f"let {_built(tag, names)} = {name} in ") if tag == c.PAIR else opening]
        for (inner, inner_type), field in zip(fields, names, strict=True):
            steps += yield self.test_value(inner, inner_type, field, play)
        return steps


def _around(steps: Sequence[Step], last: str) -> str:
    return "".join([*(step.before for step in steps), last, *(step.after for step in reversed(steps))])


def _built(tag: str, fields: Any) -> str:
    inside = ", ".join(fields)
    return f"({inside})" if tag == c.PAIR else f"{tag}({inside})" if inside else tag


def _real(number: Any) -> str:
    number = fmpq(number)
    return f"({number}.0)" if number.q == 1 else f"({number})"
