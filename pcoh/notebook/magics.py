"""`%load_ext pcoh`: the cells `%%ppcf`, `%%cbv` and `%%cbpv`."""

import keyword
import shlex
from argparse import ArgumentParser
from functools import partial
from typing import Any, NoReturn, get_args

from pcoh.api.entry import denote, prob
from pcoh.api.subject import settings_in
from pcoh.errors import PcohError, abridged
from pcoh.notebook.definitions import Definitions
from pcoh.semantics.syntax.terms import Language


class _Options(ArgumentParser):
    def __init__(self, language: Language) -> None:
        super().__init__(f"%%{language}", add_help=False, description="Declarations, and a term to show ⟦M⟧ of.")
        self.add_argument("name", nargs="?", help="a Python variable to hold the program")
        self.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="give a parameter a value")
        self.add_argument("--normalize", action="store_true", help="divide by the mass")
        self.add_argument("--budget", type=int, metavar="STATES", help="states to visit before settling for bounds")
        self.add_argument("--digits", type=int, metavar="N", help="digits of a value that is not exact")
        instead = self.add_mutually_exclusive_group()
        instead.add_argument("--prob", action="store_true", help="show Prob∞, from the reduction rules")
        instead.add_argument("--term", action="store_true", help="show the program, and solve nothing")

    def error(self, message: str) -> NoReturn:
        raise PcohError(f"{message}\n{self.format_usage().strip()}")


def load_ipython_extension(shell: Any) -> None:
    """Also defines the Python variables `ppcf`, `cbv` and `cbpv`, which hold the cells' definitions."""
    for language in get_args(Language.__value__):
        definitions = Definitions(language)
        magic = partial(_cell, shell, language, definitions)
        magic.__doc__ = _Options(language).format_help()
        shell.register_magic_function(magic, "cell", language)
        shell.push({language: definitions})


def _cell(shell: Any, language: Language, definitions: Definitions, line: str, text: str) -> Any:
    parser = _Options(language)
    try:
        options = parser.parse_args(shlex.split(line, comments=True))
    except ValueError as error:
        parser.error(str(error))
    if options.name and (not options.name.isidentifier() or keyword.iskeyword(options.name)):
        parser.error(f"`{abridged(options.name)}` cannot name a Python variable; the program starts on the next line")
    # The first line of the cell is the magic itself, and an error's line number counts it.
    program = definitions._add("\n" + text, "<cell>")
    if options.name:
        program.required_main()
        shell.push({options.name: program})
    if options.term:
        return program
    if program.main is None:
        return None
    limits = {"budget": options.budget, "digits": options.digits}
    meaning = prob if options.prob else denote
    return meaning(program, set=settings_in(options.set), normalize=options.normalize, **limits)
