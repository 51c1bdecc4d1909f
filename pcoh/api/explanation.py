"""The derivation of ⟦M⟧, as a teacher would write it. Each sentence is chosen by a fact about the program."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import RETURN
from pcoh.algebra.numbers import equal, is_symbolic, subtract
from pcoh.algebra.rational import Weight
from pcoh.api.board import Board, Line, Paragraph, formula, joined, listed, number
from pcoh.api.denotations import denotation
from pcoh.api.equations import A_PART, equation, polynomial
from pcoh.api.ground import GroundDenotation
from pcoh.api.leastness import Leastness, beside, equals
from pcoh.api.report import Formula
from pcoh.api.result import Result
from pcoh.api.subject import Subject
from pcoh.markup import html_text, latex_point
from pcoh.model.points import show_point
from pcoh.proofs.derivation.leastness import Solution, solve
from pcoh.proofs.derivation.runs import Ending, Event, Run, Runs
from pcoh.semantics.meaning.application import is_observable
from pcoh.semantics.meaning.equations import Calls, Equations, Unknown
from pcoh.semantics.meaning.methods import is_stochastic

type Section = tuple[str, list[Paragraph]]

# How many equations, terms of one equation, runs of one term, and results are shown.
_EQUATIONS, _TERMS, _RUNS, _RESULTS = 8, 8, 3, 12
_UNFOLDINGS = 4
_RULES = {
    "unfold": "a call means what its body means; for a fixpoint, ⟦fix F⟧ = ⟦F⟧(⟦fix F⟧)",
    "let": "⟦let x = N in P⟧ = Σ ⟦N⟧[v]·⟦P[v/x]⟧ over all v; so too for a test or an operator",
    "rand": "rand n gives each of 0, …, n − 1 with weight 1/n",
    "coin": "coin(r) gives 0 with weight r and 1 with weight 1 − r; a plain coin has r = 1/2",
    "flip": "flip(r) gives true with weight r and false with weight 1 − r; a plain flip has r = 1/2",
    "⊕": "⟦N ⊕ P⟧ = 1/2·⟦N⟧ + 1/2·⟦P⟧",
    "score": "score(r) multiplies the weight of a run by r",
    "argument": "an argument is a vector, and gives each value with the weight that it has there",
    "call": "a call c returns v with weight ⟦c⟧[v]",
}


class Explanation(Result):
    """`complete` says whether the derivation solves a whole finite system, and not only names the method."""

    complete: bool
    _sections: list[Section]

    def __init__(self, subject: Subject) -> None:
        complete, sections = _derivation(subject)
        super().__init__(subject, complete=complete, _sections=sections)

    def report(self) -> Board:
        plain = self._report([], [], [])
        return Board(plain.heading, plain.heading_latex, notes=plain.notes, sections=self._sections)

    def to_json(self) -> dict[str, Any]:
        def text(each: Paragraph) -> str:
            return each if isinstance(each, str) else f"{each.formula.text}    {each.remark}".rstrip()

        sections = [{"title": title, "lines": list(map(text, lines))} for title, lines in self._sections]
        return {"type": self.type, "complete": self.complete, "sections": sections}


def _derivation(subject: Subject) -> tuple[bool, list[Section]]:
    try:
        calls = Calls(subject.core, subject.budget, traced=True)
        found = calls.first_equations()
    except Exhausted as stop:
        return False, [("The meaning", list(_without_equations(subject, str(stop)))), _as_denoted(subject)]
    names = [_name(unknown) for unknown in found.unknowns]
    sections = [("The unknowns", list(_unknowns(calls, found)))]
    if names:
        sections.append(("The equations", list(_equations(calls, found, names))))
    if not found.is_whole:
        return False, [*sections, ("The least solution", list(_unfoldings(calls, found))), _as_denoted(subject)]
    try:
        solution = solve(found.system, list(found.results.values()), subject.budget.digits)
    except Exhausted as stop:
        limit = f"⟦M⟧ is the least non-negative solution, which was not found: {stop}."
        return False, [*sections, ("The least solution", [limit])]
    if names:
        leastness = Leastness(solution, names, not calls.is_ground, is_stochastic(subject.core))
        sections.append(("The least solution", list(leastness.paragraphs())))
    return True, [*sections, ("Conclusion", list(_conclusion(calls, found, solution)))]


def _name(unknown: Unknown) -> Formula:
    """In brackets in every form of output, as the sentences write it."""
    latex = rf"[\![{latex_point(unknown.call)}]\!][{latex_point(unknown.value)}]"
    return Formula(str(unknown), latex, html_text(str(unknown)))


def _unknowns(calls: Calls, found: Equations) -> Iterator[Paragraph]:
    if calls.calls_a_value:
        yield "M returns a function, so this derives what comes of running M and calling that function once."
    if not calls.is_ground:
        entries = [(name, x, value) for name, each in calls.names.arguments.items() for x, value in each.items()]
        yield (
            f"Apply M to a generic vector for {listed(list(calls.names.arguments), 'and')}. An argument by name, or a"
            " thunk, is drawn at each use, and one passed as a value is drawn once. The entries are:"
        )
        for name, x, value in entries[:_RESULTS]:
            yield Line(number(x), f"the weight with which {name} gives {value.replace('≥', 'a number ≥ ', 1)}")
        if len(entries) > _RESULTS:
            yield f"Abridged: the first {_RESULTS} of {len(entries):,} entries."
    start, whole = calls.names.call(calls.start), "M" if calls.is_ground else "the application"
    yield f"Write ⟦c⟧[v] for the weight with which the call c returns v. Here {whole} is the call {start}."
    if not found.is_whole:
        yield (
            "Too many calls or values were met to list them all."
            if found.unknowns
            else ("Too many calls were met to follow any run to its end, so no single entry has an equation to show.")
        )
    elif not found.unknowns:
        yield "No run of it returns a value, so every unknown of it is 0, and no equation is needed."
    else:
        names = list(dict.fromkeys(unknown.call for unknown in found.unknowns))
        count = "One unknown is" if len(found.unknowns) == 1 else f"{len(found.unknowns):,} unknowns are"
        yield (
            f"{count} needed, of the call{'s' * (len(names) > 1)} {listed(names, 'and', 6)}."
            " A value that no run returns has weight 0, and gets no unknown."
        )


def _equations(calls: Calls, found: Equations, names: Sequence[Formula]) -> Iterator[Paragraph]:
    yield (
        "By invariance, the weight of a call is a sum over the ways to run its body as far as the calls that it makes."
        " Weights multiply along a run, and a run that cannot return the value adds nothing."
    )
    runs, used = Runs(calls, found), {"unfold"}
    for x, monomials in enumerate(found.system.equations[:_EQUATIONS]):
        behind = runs.of(x)
        events = [run.events for group in (behind or {}).values() for run in group]
        rules = {"unfold", *(event.rule for run in events for event in run)}
        rules |= {"let"} if any(len(run) > 1 or (run and run[0].rule != "call") for run in events) else set()
        used |= rules
        remark = ", ".join(rule for rule in _RULES if rule in rules) + ", then too many runs to list" * (behind is None)
        is_whole = found.unknowns[x].is_whole and len(monomials) <= _TERMS
        remark += f"; abridged from {len(monomials):,} terms" * (len(monomials) > _TERMS)
        yield Line(equation(x, monomials[:_TERMS], names, is_whole), f"({remark})")
        for monomial in monomials[:_TERMS] if behind else ():
            assert behind is not None
            # In a part of a system, runs may be known that the equation does not count yet.
            if sum(run.weight for run in behind.get(monomial[1], ())) == monomial[0]:
                yield Line(formula(polynomial([monomial], names), ":"), _story(behind[monomial[1]]), depth=2)
    if not found.is_whole:
        yield A_PART
    elif len(names) > _EQUATIONS:
        yield f"Abridged: the first {_EQUATIONS} of {len(names):,} equations. `pcoh denote --equations` lists them all."
    yield "The rules:"
    yield from (Line(formula(f"({rule})"), meaning) for rule, meaning in _RULES.items() if rule in used)


def _unfoldings(calls: Calls, found: Equations) -> Iterator[Paragraph]:
    def term(ending: Ending, weight: Weight) -> Formula:
        if ending.state[0] is RETURN:
            text = f"e({calls.names.value(ending.state[1])})"
        else:
            call = calls.names.call(ending.state)
            text = f"⟦let v = {call} in …⟧" if ending.rest else f"⟦{call}⟧"
        return polynomial([(weight, (0,))], [formula(text)])

    if unfoldings := Runs(calls, found).unfoldings(_UNFOLDINGS):
        yield "As whole vectors, with e(v) for the one that is 1 at v, the first calls unfold by invariance like this:"
    for call, endings in unfoldings:
        terms = [term(*each) for each in islice(endings.items(), _TERMS)] or [formula("0")]
        more = [formula(f"{len(endings) - _TERMS:,} more terms")] * (len(endings) > _TERMS)
        yield Line(formula(f"⟦{calls.names.call(call)}⟧ = ", joined(terms + more, " + ")))
    yield "⟦M⟧ is the least solution of all the equations, the limit of iteration from 0."


def _story(runs: Sequence[Run]) -> str:
    def told(event: Event) -> str:
        verb = {"call": "returns", "⊕": "takes"}.get(event.rule, "gives")
        return f"{event.what} {verb} {listed(event.values, 'or')}" if event.values else event.what

    ways = [", then ".join(map(told, run.events)) or "it returns with no draw and no call" for run in runs[:_RUNS]]
    return "; or ".join(ways + ["other runs"] * (len(runs) > _RUNS))


def _conclusion(calls: Calls, found: Equations, solution: Solution) -> Iterator[Paragraph]:
    yield _adequacy(calls.is_ground, is_stochastic(calls.program))
    term = " ".join(["M", *calls.names.arguments])
    for point, unknown in list(found.results.items())[:_RESULTS]:
        value = solution.values[unknown]
        yield Line(equals(f"Prob∞({term}, {show_point(point)})", value), beside(value))
    if len(found.results) > _RESULTS:
        yield f"Abridged: the first {_RESULTS} of {len(found.results):,} results."
    mass = solution.mass
    if not calls.is_ground:
        yield "No other value is returned." if found.results else "No value is returned, whatever the arguments."
        if any(is_symbolic(value) for value in solution.values.values()) and solution.components:
            yield "Each formula stands for its power series, which is the value where the formula reads 0/0."
    elif not found.results:
        yield "⟦M⟧ is 0, so M returns with probability 0." if is_stochastic(calls.program) else "⟦M⟧ is 0."
    elif not is_stochastic(calls.program):
        yield Line(equals("total weight", mass), beside(mass))
    elif equal(mass, 1):
        yield "The total is 1, so M returns with probability 1, and never returns another value."
    else:
        lost = subtract(1, mass)
        yield "M never returns another value. What is missing from 1 is the probability that it does not return:"
        yield Line(number(lost), beside(lost))


def _adequacy(is_ground: bool, is_probability: bool) -> str:
    what = (
        "probability that it returns" if is_probability else "total weight, with their scores, of its runs that return"
    )
    if is_ground:
        return f"By adequacy, the entry of ⟦M⟧ at a value is Prob∞, the {what} that value."
    return f"Let the arguments be programs. By adequacy, each entry of the application is Prob∞, the {what} that value."


def _without_equations(subject: Subject, reason: str) -> Iterator[Paragraph]:
    yield f"No finite system of polynomial equations is written for M, because {reason}."
    if subject.core.is_continuous:
        yield (
            "A term of type real denotes a measure. A constant is a point mass, a draw is its distribution, and the"
            " sum over the values of a let becomes an integral:"
        )
        yield Line(formula("⟦let x = R in P⟧(U) = ∫ ⟦P[r/x]⟧(U) ⟦R⟧(dr)"))
    elif not is_observable(subject.core):
        yield (
            "⟦M⟧ is a matrix, the coefficients of a power series. For an argument that can be used many times, the"
            " entry at [a₁, …, aₙ] → b belongs to the runs that use it n times, meet those points, and give b. It is"
            " the coefficient of the monomial t(a₁)·…·t(aₙ) in M applied to Σ t(a)·e(a), where e(a) is the basis vector"
            " at a. So each entry is the least solution of equations of its own, and `pcoh denote --at` finds it."
        )


def _as_denoted(subject: Subject) -> Section:
    """What `denote` finds by other means."""
    result = denotation(subject)
    report = result.report()
    if isinstance(result, GroundDenotation):
        lines: list[Paragraph] = [*filter(None, [result._meaning.method])]
        lines.append(_adequacy(True, is_stochastic(subject.core)) + " These are as `pcoh denote` finds them:")
    else:
        lines = [
            "By adequacy, ⟦M⟧ fixes the weight of each result of M in every closed context of ground type."
            " This is ⟦M⟧ as `pcoh denote` finds it:"
        ]
    lines += (
        Line(Formula(each.text, each.latex, each.html or formula(each.text).html))
        for each in report.formulas[:_RESULTS]
    )
    rows = [*report.rows[:_RESULTS], *report.totals]
    lines += (Line(formula(f"{row.label}:  ", number(row.number)), beside(row.number)) for row in rows)
    if (count := max(len(report.rows), len(report.formulas))) > _RESULTS:
        lines.append(f"Abridged: the first {_RESULTS} of the {count:,} rows that it lists.")
    shared = result._report([], [], []).notes
    return "Conclusion", lines + [note for note in report.notes if note not in shared]
