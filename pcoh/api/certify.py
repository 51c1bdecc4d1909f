"""Writing the certificate of a program to a file."""

import os
from pathlib import Path

from pcoh.algebra.budget import Exhausted
from pcoh.api.subject import Subject
from pcoh.errors import PcohError
from pcoh.files import write_whole
from pcoh.model.points import show_point
from pcoh.proofs.certificates.writer import certificate
from pcoh.semantics.meaning.application import is_observable
from pcoh.semantics.meaning.equations import Calls
from pcoh.semantics.syntax import Program


def write_certificate(subject: Subject, out: str | os.PathLike[str]) -> None:
    program = subject.program
    text = program.span.source.text if program.span and program.verbatim else str(program)
    try:
        path = Path(os.path.realpath(out))
        if path.is_file() and _holds(path, program, text):
            raise PcohError(f"cannot write the certificate to {out}: that is the program itself")
        write_whole(path, _certificate(subject, text))
    except OSError as error:
        raise PcohError(f"cannot write the certificate to {out}: {error.strerror}") from None


def _holds(path: Path, program: Program, text: str) -> bool:
    """A program that came through a pipe has no file name, so the contents are compared too."""
    if program.span and os.path.isfile(program.span.source.name) and path.samefile(program.span.source.name):
        return True
    return path.stat().st_size <= 4 * len(text) + 3 and path.read_bytes().decode("utf-8-sig", "replace") == text


def _certificate(subject: Subject, text: str) -> bytes:
    try:
        if not is_observable(subject.core):
            raise Exhausted("it is for a closed program of ground type, so apply this one to arguments")
        calls = Calls(subject.core, subject.budget)
        try:
            found = calls.equations()
        except Exhausted:
            found = calls.equations(every_state=True)
        settings = {name: str(value) for name, value in subject.settings.items()}
        return certificate(
            {"language": subject.program.language, "text": text, "set": settings},
            found.system,
            [str(unknown) for unknown in found.unknowns],
            {show_point(point): unknown for point, unknown in found.results.items()},
            subject.budget.digits,
        )
    except Exhausted as stop:
        raise PcohError(f"there is no certificate: {stop}", subject.program.span) from None
