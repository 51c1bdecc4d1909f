"""Finds the evidence that the checker asks for. Nothing is returned that the checker has not accepted."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flint import ctx, fmpq, fmpq_poly

from pcoh.algebra.algebraic import Algebraic, ball, common_field
from pcoh.algebra.bounds import significant
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.fixpoint.exact import contraction
from pcoh.algebra.fixpoint.newton import newton
from pcoh.algebra.fixpoint.structure import Block, blocks, is_linear, jacobian, localise
from pcoh.algebra.numbers import Bounds, Infinity, Number, add, enclosure, is_symbolic
from pcoh.algebra.rational import RationalFunction, polynomials, symbols_of
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System
from pcoh.proofs.certificates import reading
from pcoh.proofs.certificates.checker import check
from pcoh.proofs.certificates.rings import Refuted

# A nearly critical system needs closer bounds than were asked for, and a small gap a closer interval around θ.
_MORE_DIGITS = (1, 3, 9)
_ROOT_DIGITS = (20, 100, 500, 2500)
_SET = "; give the parameters values with --set"


@dataclass(frozen=True)
class _Evidence:
    """The unknowns by blocks, the value or the bounds of each, and v where the checker's default will not do."""

    blocks: list[list[int]]
    values: dict[int, Any]
    direction: dict[int, Any]


def certificate(
    program: dict[str, Any], system: System, names: Sequence[str], results: Mapping[str, int], digits: int
) -> bytes:
    """For a system in which no unknown is 0. Raises Exhausted with the reason that there is none."""
    solution = least_solution(system, range(len(names)), digits)
    symbolic = bool(symbols_of(weight for terms in system.equations for weight, _ in terms))
    if any(isinstance(x, Infinity) for x in solution):
        raise Exhausted("a value is infinite, and a certificate proves only finite ones")
    if symbolic and not all(isinstance(x, fmpq | RationalFunction) for x in solution):
        raise Exhausted(f"the solution is not a rational function of the parameters{_SET}")
    if sum(x.height_bits() for x in solution if isinstance(x, fmpq)) > 2 * reading.MOST_BYTES:
        raise Exhausted(f"it would be over {reading.MOST_BYTES:,} bytes long")
    failure = "a system that is critical, or nearly so, has no upper bound to give unless its solution is exact"
    for evidence in _attempts(system, solution, digits, symbolic):
        for numbers, write in _notations(system, evidence):
            found = {"format": reading.FORMAT, "version": reading.VERSION, "program": program, "numbers": numbers}
            found |= _claims(system, names, results, evidence, write, digits)
            data = _text(found | {"sha256": reading.checksum(found)}).encode()
            try:
                check(reading.document(data))
            except Refuted as refuted:
                failure = f"{refuted}{_SET * symbolic}"
            except reading.Unreadable as unreadable:
                raise Exhausted(f"it would pass a limit of the checker: {unreadable.why}{_SET * symbolic}") from None
            else:
                return data
    raise Exhausted(failure)


def _attempts(system: System, solution: list[Number], digits: int, symbolic: bool) -> Iterator[_Evidence]:
    """Exact components first. Any that is enclosed, and all that depend on one, make a last block."""
    exact: tuple[type, ...] = (fmpq, RationalFunction, Algebraic)
    try:
        common_field([x for x in solution if isinstance(x, Algebraic)])
    except Exhausted:
        exact = (fmpq,)
    known, rest = _Evidence([], {}, {}), dict[int, Any]()
    for block, _ in blocks(system.equations, range(len(solution))):
        inputs = {j for terms in block.values() for _, factors in terms for j in factors}
        if not all(isinstance(solution[i], exact) for i in block) or any(j in rest for j in inputs):
            rest |= block
            continue
        known.blocks.append(sorted(block))
        known.values.update((i, solution[i]) for i in block)
        if len(block) > 1 and not symbolic and not is_linear(local := localise(block, known.values)):
            known.direction.update(contraction(local, {i: known.values[i] for i in block}) or {})
    if not rest:
        yield known
        return
    for more in _MORE_DIGITS:
        if last := _enclosed(system, rest, more * digits + 2):
            yield _Evidence(known.blocks + last.blocks, known.values | last.values, known.direction | last.direction)


def _enclosed(system: System, block: Block, digits: int) -> _Evidence | None:
    """Near a fixpoint x, with v = x + J·v, f(x ± εv) is about x ± εv ∓ εx: so f moves both of those inwards."""
    places = 2 * digits + 10
    near = [enclosure(n, places).lower for n in least_solution(system, range(len(system.equations)), places)]
    x = [end for end in near if isinstance(end, fmpq) and end > 0]
    if len(x) < len(near):
        return None
    with ctx.workprec(bits := 4 * places):
        balls = [ball(value, bits) for value in x]
        matrix = jacobian(localise(block, balls), balls)
        linear: Block = {i: [(balls[i], ()), *((ball(1, bits) * a, (j,)) for j, a in matrix[i].items())] for i in block}
        v: dict[int, Any] = {i: significant(n.fmpq(), places, "round") for i, n in newton(linear).point.items()}
    if not all(v[i] > 0 for i in block):
        return None
    step = fmpq(1, 10) ** digits / max(v[i] / x[i] for i in block)
    values: dict[int, Number] = {i: Bounds(x[i] - step * v[i], x[i] + step * v[i]).rounded(places) for i in block}
    return _Evidence([sorted(block)], values, v)


def _notations(system: System, evidence: _Evidence) -> Iterator[tuple[dict[str, Any], Callable[[Any], Any]]]:
    """What `numbers` may be, with the way to write one."""
    if symbols := symbols_of(weight for terms in system.equations for weight, _ in terms):

        def function(x: Any) -> Any:
            if not is_symbolic(x):
                return str(x)
            parts = polynomials(x, symbols)
            sign = 1 if sum(c * fmpq(1, 2) ** sum(powers) for powers, c in parts[1].terms()) > 0 else -1
            top, bottom = ([[str(sign * c), list(map(int, powers))] for powers, c in part.terms()] for part in parts)
            return {"numerator": top, "denominator": bottom}

        yield {"kind": "parameters", "names": [symbol.name for symbol in symbols]}, function
        return
    field = common_field(
        [x for x in (*evidence.values.values(), *evidence.direction.values()) if isinstance(x, Algebraic)]
    )
    if field is None:
        yield {"kind": "rational"}, str
        return

    def element(x: Any) -> Any:
        return [str(c) for c in field.coordinates(x).coeffs()] if isinstance(x, Algebraic) else str(x)

    for digits in _ROOT_DIGITS:
        root = enclosure(Algebraic(field, fmpq_poly([0, 1])), digits)
        polynomial = [str(c) for c in field.coefficients]
        yield (
            {"kind": "algebraic", "polynomial": polynomial, "lower": str(root.lower), "upper": str(root.upper)},
            element,
        )


def _claims(
    system: System,
    names: Sequence[str],
    results: Mapping[str, int],
    evidence: _Evidence,
    write: Callable[[Any], Any],
    digits: int,
) -> dict[str, Any]:
    place = {i: position for position, i in enumerate(i for block in evidence.blocks for i in block)}

    def ends(x: Number) -> dict[str, Any]:
        return {"lower": write(x.lower), "upper": write(x.upper)} if isinstance(x, Bounds) else {"value": write(x)}

    def short(x: Number) -> dict[str, Any]:
        return ends(x.rounded(digits) if isinstance(x, Bounds) else x)

    def unknown(i: int) -> dict[str, Any]:
        equation = [[write(weight), [place[j] for j in factors]] for weight, factors in system.equations[i]]
        direction = {"direction": write(evidence.direction[i])} if i in evidence.direction else {}
        return {"name": names[i], "equation": equation, **ends(evidence.values[i]), **direction}

    return {
        "results": {point: {"unknown": place[i], **short(evidence.values[i])} for point, i in results.items()},
        "mass": short(add(*(evidence.values[i] for i in results.values()))),
        "blocks": [[unknown(i) for i in block] for block in evidence.blocks],
    }


def _text(found: dict[str, Any]) -> str:
    """JSON with one line for each key, and for each unknown."""

    def line(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    listed = ",\n".join("  [" + ",\n   ".join(map(line, block)) + "]" for block in found["blocks"])
    parts = (f' "{key}": ' + (f"[\n{listed}\n ]" if key == "blocks" else line(value)) for key, value in found.items())
    return "{\n" + ",\n".join(parts) + "\n}\n"
