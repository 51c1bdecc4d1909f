"""Terms and types, and their text."""

from pcoh.semantics.syntax.parser import load, parse, read
from pcoh.semantics.syntax.printer import show
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.type_printer import show_type

__all__ = ["Program", "load", "parse", "read", "show", "show_type"]
