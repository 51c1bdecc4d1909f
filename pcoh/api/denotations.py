"""⟦M⟧, as whichever kind of result its type calls for."""

from pcoh.api.ground import GroundDenotation
from pcoh.api.subject import Subject
from pcoh.errors import PcohError, abridged
from pcoh.semantics.meaning.application import is_observable
from pcoh.semantics.syntax import show_type
lazy from pcoh.api.function import FunctionDenotation
lazy from pcoh.api.measures import LazyDenotation, MeasureDenotation


def denotation(
    subject: Subject, normalize: bool = False, reading: str = "eager"
) -> GroundDenotation | FunctionDenotation:
    if reading not in ("eager", "lazy"):
        raise PcohError(f'the reading is "eager" or "lazy", not {abridged(repr(reading))}')
    if is_observable(subject.core):
        result = GroundDenotation(subject)
        if reading == "lazy" or subject.core.is_continuous:
            result = (LazyDenotation if reading == "lazy" else MeasureDenotation)(subject)
        result._meaning  # noqa: B018  (an error in the program is raised here, not when the result is shown)
        return result.normalized() if normalize else result
    if reading == "lazy":
        raise PcohError("only a closed program of ground type has a lazy reading", subject.program.span)
    if normalize:
        kind = "an open term" if subject.variables else f"of type {show_type(subject.type)}"
        raise PcohError(
            f"only a closed program of ground type has a mass to divide by; this is {kind}", subject.program.span
        )
    return FunctionDenotation(subject)
