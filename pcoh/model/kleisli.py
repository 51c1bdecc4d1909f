"""The cartesian closed category Pcoh_!. A morphism X → Y is a matrix !X → Y, and is the function x ↦ Σₘ Qₘ·x^m.

>>> from sympy import symbols
>>> from pcoh.model import Bool, One
>>> t, f = symbols("t f")
>>> retry = Kleisli.from_function(Bool, One, t / (1 - f), {t: True, f: False})
>>> retry["[true, false, false] -> ()"], retry({True: "1/4", False: "1/2"})
(1, {(): 1/2})

Composition is that of functions, and every morphism X → X has a least fixpoint.

>>> branch = Kleisli.from_function(One, One, (1 + t**3) / 2, {t: ()})
>>> (retry >> branch)["[true, true, true, false] -> ()"]
3/2
>>> branch.fixpoint()[()]
-1/2 + sqrt(5)/2
>>> retry.derivative(False).closed_form()
{(): x_true/(1 - x_false)**2}
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pcoh.algebra import numbers
from pcoh.errors import PcohError
from pcoh.markup import html_formula, latex_name
from pcoh.model.analytic import actions
from pcoh.model.analytic.actions import Action
from pcoh.model.analytic.closed import independent
from pcoh.model.analytic.given import Given
from pcoh.model.analytic.views import Matrix, Value
from pcoh.model.arguments import checked
from pcoh.model.blocks import Block
from pcoh.model.cells import Callbacks, Table
from pcoh.model.display import space_latex
from pcoh.model.entries import ONE, as_entry, as_number
from pcoh.model.matrices import Morphism, Vector
from pcoh.model.monoidal import side_name
from pcoh.model.points import Point
from pcoh.model.spaces import Bang, Hom, One, Space, Top, With, is_ground, point_of, require_same, same, unfold
from pcoh.model.verdicts import Verdict
lazy from pcoh.model.analytic.functions import from_function
lazy from pcoh.model.analytic.uses import expected_uses


@dataclass(frozen=True, eq=False, init=False)
class Kleisli:
    """Built from a matrix !X → Y, or with `from_function`, `from_entries` or `linear`."""

    action: Action
    name: str | None
    proved: bool
    argument: str

    def __init__(self, matrix: Morphism | Action, name: str | None = None, proved: bool = False) -> None:
        if isinstance(matrix, Morphism):
            if not isinstance(dom := unfold(matrix.dom), Bang):
                raise PcohError(f"the domain {dom} is not an exponential: for der ; f use Kleisli.linear(f)")
            name, proved, cells = name or matrix.name, proved or matrix.proved, matrix.cells
            matrix = cells.action if isinstance(cells, Matrix) else Given(dom.space, matrix.cod, cells)
        if not isinstance(matrix, Action):
            raise PcohError(f"{matrix!r} is not a matrix: see Kleisli.from_function and Kleisli.from_entries")
        first = matrix.steps[0] if isinstance(matrix, actions.Chain) and matrix.steps else matrix
        vars(self).update(action=matrix, name=name, proved=proved, argument=getattr(first, "argument_name", "x"))

    @staticmethod
    def from_entries(
        dom: Space,
        cod: Space,
        entry: Mapping[Any, Any] | Callable[[Any, Any], Any],
        *,
        row: Callable[[Any], Any] | None = None,
        closed_form: Callable[[], Mapping[Any, Any] | None] | None = None,
        apply: Callable[[Any], Any] | None = None,
        taylor: Callable[[Any, Any, Any], Any] | None = None,
        argument: str = "x",
        proved: bool = False,
        name: str | None = None,
    ) -> Kleisli:
        """From a dictionary of entries, or from `entry(multiset, b)` and what else is known. Each may answer None.

        `row(multiset)` lists the non-zero entries of a row. `closed_form()` has an expression for every non-zero b, in
        symbols such as x_true, x_3 and x_ge2, where x is `argument`. `apply({a: number})` is the value, as a dictionary
        or a function of b. `taylor({a: number}, multiset, b)` is a coefficient of the series about that vector.
        `proved` says that it is known to be a morphism.
        """
        cells = Callbacks(dom.bang, cod, entry, row) if callable(entry) else Morphism(dom.bang, cod, entry).cells
        return Kleisli(Given(dom, cod, cells, closed_form, apply, taylor, argument, proved), name, proved)

    @staticmethod
    def from_function(
        dom: Space, cod: Space, function: Any, variables: Mapping[Any, Any] | None = None, name: str | None = None
    ) -> Kleisli:
        """From a SymPy expression for each outcome, or a single one if the codomain is 1.

        `variables` sends symbols to the points that they stand for, or to `AtLeast(n)`; without it they are named
        x_true, x_3, x_ge2 and so on. Any other symbol is a parameter.
        """
        return Kleisli(from_function(dom, cod, function, variables), name)

    @staticmethod
    @checked
    def linear(f: Morphism) -> Kleisli:
        """der ; f."""
        return Kleisli(actions.Linear(f.dom, f.cod, f.cells), f.name, f.proved)

    @staticmethod
    @checked
    def identity(x: Space) -> Kleisli:
        return Kleisli(actions.Chain(x, x, ()), "id", True)

    @staticmethod
    @checked
    def projection(x: Space, y: Space, side: int) -> Kleisli:
        """X & Y → X for side 0, and X & Y → Y for side 1."""
        side_name(side)
        return Kleisli(actions.Projection(x & y, (x, y)[side], side), f"π{side}", True)

    @staticmethod
    @checked
    def evaluation(x: Space, y: Space) -> Kleisli:
        """(!X ⊸ Y) & X → Y."""
        return Kleisli(actions.Evaluation((x.bang >> y) & x, y), "ev", True)

    @property
    def dom(self) -> Space:
        return self.action.dom

    @property
    def cod(self) -> Space:
        return self.action.cod

    @property
    def matrix(self) -> Morphism:
        """The same thing as a morphism !X → Y of Pcoh."""
        dom = self.dom.bang
        return Morphism(dom, self.cod, Matrix(dom, self.cod, self.action), name=self.name, proved=self.proved)

    def __getitem__(self, index: Any) -> Any:
        return self.matrix[index]

    __iter__ = None

    def __call__(self, argument: Any) -> Vector:
        x = Vector(self.dom, argument)
        proved = self.proved and (x.proved or (isinstance(x.cells, Table) and bool(x.is_member().holds)))
        value = Value(One, self.cod, self.action, x.cells, proved and is_ground(self.cod))
        return Vector(self.cod, value, proved=proved)

    def closed_form(self) -> dict[Point, Any] | None:
        """A SymPy expression for each outcome that is not 0, if one can be found."""
        closed = self.action.closed(self.argument)
        return None if closed is None else dict(closed.outcomes)

    def __rshift__(self, other: Kleisli) -> Kleisli:
        if isinstance(other, Morphism):
            raise PcohError("cannot compose across categories: use f.matrix >> g, or f >> Kleisli.linear(g)")
        if not isinstance(other, Kleisli):
            return NotImplemented
        require_same(self.cod, other.dom, "compose")
        return Kleisli(actions.chain(self.action, other.action), proved=self.proved and other.proved)

    def __rrshift__(self, other: Morphism) -> Kleisli:
        raise PcohError("cannot compose across categories: use f >> g.matrix, or Kleisli.linear(f) >> g")

    def __add__(self, other: Kleisli) -> Kleisli:
        if not isinstance(other, Kleisli):
            return NotImplemented
        require_same(self.dom.bang >> self.cod, other.dom.bang >> other.cod, "add")
        return Kleisli(actions.mixture([(ONE, self.action), (ONE, other.action)]))

    def __mul__(self, scalar: Any) -> Kleisli:
        return Kleisli(actions.mixture([(as_entry(scalar), self.action)]))

    __rmul__ = __mul__

    def pair(self, other: Kleisli) -> Kleisli:
        """⟨f, g⟩ : Z → X & Y."""
        require_same(self.dom, other.dom, "pair")
        both = actions.Pairing(self.dom, self.cod & other.cod, self.action, other.action)
        return Kleisli(both, proved=self.proved and other.proved)

    def __and__(self, other: Kleisli) -> Kleisli:
        """f & g : X & Y → X′ & Y′."""
        if not isinstance(other, Kleisli):
            return NotImplemented
        left, right = (Kleisli.projection(self.dom, other.dom, side) for side in (0, 1))
        return (left >> self).pair(right >> other)

    def curry(self) -> Kleisli:
        """From Z & X → Y to Z → !X ⊸ Y."""
        if not isinstance(dom := unfold(self.dom), With):
            raise PcohError(f"cannot curry: {dom} is not a product")
        curried = actions.Currying(dom.left, dom.right.bang >> self.cod, self.action, dom.right)
        return Kleisli(curried, proved=self.proved)

    def uncurry(self) -> Kleisli:
        """From Z → !X ⊸ Y to Z & X → Y."""
        if not isinstance(cod := unfold(self.cod), Hom) or not isinstance(x := unfold(cod.domain), Bang):
            raise PcohError(f"cannot uncurry: {cod} is not of the form !X ⊸ Y")
        return (self & Kleisli.identity(x.space)) >> Kleisli.evaluation(x.space, cod.codomain)

    def fix(self) -> Kleisli:
        """From Γ & X → X to Γ → X: the least fixpoint in the second argument."""
        if not isinstance(dom := unfold(self.dom), With):
            raise PcohError(f"cannot take a fixpoint with parameters: {dom} is not a product; see fixpoint()")
        require_same(dom.right, self.cod, "take a fixpoint")
        return Kleisli(actions.Fixpoint(dom.left, self.cod, self.action), proved=self.proved)

    def fixpoint(self) -> Vector:
        """The least x with f(x) = x, which is the limit of iteration from 0."""
        require_same(self.dom, self.cod, "take a fixpoint")
        return (Kleisli.projection(Top, self.dom, 1) >> self).fix()(Vector(Top, proved=True))

    def derivative(self, point: Any) -> Kleisli:
        """∂f/∂xₐ: a power series, and in general not a morphism."""
        return Kleisli(actions.Derivative(self.dom, self.cod, self.action, point_of(self.dom, point)))

    def expected_uses(self, argument: Any, outcome: Any = None) -> Any:
        """φ′(1)/φ(1) for φ(z) = f(z·x): how often x is used on average, given that f returns (that outcome)."""
        x = Vector(self.dom, argument)
        outcomes = None if outcome is None else [point_of(self.cod, outcome)]
        return numbers.to_sympy(
            expected_uses(self.action, x.cells, outcomes, self.proved and bool(x.is_member().holds))
        )

    def is_morphism(self) -> Verdict:
        """Whether it sends P(X) into P(Y). The witness that it does not is an argument."""
        verdict = self.matrix.is_morphism()
        steps = self.action.steps if isinstance(self.action, actions.Chain) else ()
        if verdict.holds is None and len(steps) > 1 and all(Kleisli(step).is_morphism().holds for step in set(steps)):
            return Verdict(True, "it is a composite of morphisms")
        return verdict

    def block(self, rows: int | Iterable[Any] | None = None, columns: int | Iterable[Any] | None = None) -> Block:
        return self.matrix.block(rows, columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kleisli):
            return NotImplemented
        if self.action is other.action or not (same(self.dom, other.dom) and same(self.cod, other.cod)):
            return self.action is other.action
        one, two = (f.action.closed("x") for f in (self, other))
        if one and two and independent([*one.variables.values(), *two.variables.values()]):
            sides = ((f.outcomes.get(b, 0) for f in (one, two)) for b in {*one.outcomes, *two.outcomes})
            verdicts = [numbers.equal(*map(as_number, pair)) for pair in sides]
            if False in verdicts or None not in verdicts:
                return all(verdicts)
        return self.matrix == other.matrix

    def __repr__(self) -> str:
        return f"{self.name or 'series'} : {self.dom} ⇒ {self.cod}"

    def _repr_latex_(self) -> str:
        return rf"${latex_name(self.name or 'series')} : {space_latex(self.dom)} \Rightarrow {space_latex(self.cod)}$"

    def _repr_html_(self) -> str:
        return self.matrix.abridged().html(html_formula(repr(self)))
