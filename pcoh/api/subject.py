"""What a result is about: a program, values for its parameters, a budget, and any arguments that it was applied to."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget
from pcoh.algebra.rational import Weight
from pcoh.errors import PcohError, abridged
from pcoh.semantics.checking import check
from pcoh.semantics.compiler.core import Core
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.syntax import Program, load, parse, show_type
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import Arrow, F, Type, U
lazy from pcoh.semantics.meaning.application import apply

type Source = str | os.PathLike[str] | Program
type Settings = Mapping[Any, Any] | None

MOST_DIGITS = 100_000
ORDERS = {"ppcf": "pPCF, by name", "cbv": "by value", "cbpv": "pCBPV, by push value"}
_NUMBER = re.compile(r"[-+]?(\d{1,4000}/\d{1,4000}|(\d{1,2000}\.?\d{0,2000}|\.\d{1,2000})([eE][-+]?\d{1,4})?)")


def program_of(source: Source, language: str | None = None) -> Program:
    """Text is parsed, as pPCF unless `language` says otherwise; a `pathlib.Path` is loaded."""
    if isinstance(source, str):
        return parse(source, language=language or "ppcf")
    if isinstance(source, os.PathLike):
        return load(source, language)
    if not isinstance(source, Program):
        raise PcohError(f"a program is source text, a path, or what pcoh.parse gives, not {abridged(repr(source))}")
    if language not in (None, source.language):
        raise PcohError(f"this program is in {source.language}, not {language}")
    return source


def exact(value: object) -> fmpq:
    """A number as it was written: the float 0.1, like the text "0.1", is 1/10."""
    if isinstance(value, fmpq):
        return value
    if not isinstance(value, Rational):
        text = str(value).strip()
        if not _NUMBER.fullmatch(text) or re.search(r"/0+$", text):
            advice = "; write a decimal point, as in 0.3" if re.fullmatch(r"\d+,\d+", text) else ", such as 1/3 or 0.25"
            raise PcohError(f"`{abridged(text)}` is not an exact number{advice}")
        value = Fraction(text)
    return fmpq(int(value.numerator), int(value.denominator))


def settings_of(settings: Settings) -> dict[str, fmpq]:
    return {str(name): exact(value) for name, value in (settings or {}).items()}


def settings_in(words: Iterable[str]) -> dict[str, str]:
    """What each `--set` gave."""
    settings = {}
    for setting in words:
        name, equals, value = setting.partition("=")
        if not equals:
            raise PcohError(f"--set takes NAME=VALUE, as in --set p=1/3, not `{abridged(setting)}`")
        if name.strip() in settings:
            raise PcohError(f"--set gives `{abridged(name)}` two values")
        settings[name.strip()] = value
    return settings


def require_count(name: str, value: object, least: int, most: int | None = None) -> None:
    if not isinstance(value, int) or value < least or (most is not None and value > most):
        allowed = f", at least {least}" if most is None else f" from {least} to {most:,}"
        raise PcohError(f"{name} is a whole number{allowed}, not {value}")


def budget_of(budget: int | None, digits: int | None) -> Budget:
    found = Budget(Budget.states if budget is None else budget, Budget.digits if digits is None else digits)
    require_count("the budget", found.states, 1)
    require_count("digits", found.digits, 1, MOST_DIGITS)
    return found


@dataclass(frozen=True, eq=False)
class Subject:
    program: Program
    settings: dict[str, fmpq] = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    expected: Type | None = None
    arguments: tuple[Subject | dict[Any, Weight], ...] = ()

    @staticmethod
    def of(
        source: Source, language: str | None, set: Settings, budget: int | None = None, digits: int | None = None
    ) -> Subject:
        return Subject(program_of(source, language), settings_of(set), budget_of(budget, digits))

    def __reduce__(self) -> tuple[Any, ...]:
        return Subject, (self.program, self.settings, self.budget, self.expected, self.arguments)

    @cached_property
    def typed(self) -> TypedProgram:
        """The program, without the arguments."""
        return check(self.program, self.settings, self.expected)

    @cached_property
    def core(self) -> Core:
        if not self.arguments:
            return lower(self.typed)
        return apply(lower(self.typed), [a.core if isinstance(a, Subject) else a for a in self.arguments])

    @cached_property
    def signature(self) -> tuple[list[Type], Type]:
        """The types of the arguments so far, and the type after them, in the program's own language."""
        domains, type = [type for _, type in self.typed.variables], self.typed.main.type
        while len(domains) < len(self.arguments):
            if isinstance(type, F) and isinstance(type.value, U):
                type = type.value.computation
            if not isinstance(type, Arrow):
                raise PcohError(f"a program of type {show_type(self.typed.main.type)} cannot take so many arguments")
            domains.append(type.domain)
            type = type.codomain
        return domains, type

    @property
    def type(self) -> Type:
        return self.signature[1]

    @property
    def variables(self) -> tuple[tuple[str, Type], ...]:
        return () if self.arguments else self.typed.variables

    @property
    def parameters(self) -> list[str]:
        inner = (name for a in self.arguments if isinstance(a, Subject) for name in a.parameters)
        return list(dict.fromkeys((*self.typed.parameters, *inner)))

    def applied(self, *arguments: Subject | dict[Any, Weight]) -> Subject:
        return replace(self, arguments=(*self.arguments, *arguments))
