"""The names to print, so that the text reads back as the same term.

A typed term tells a variable from a definition, a constructor or a built-in of the same name, and may hold
generated names. Text can do neither. Renaming is one-to-one, so it keeps every variable with its binder.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Literal

from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.lexer import is_name
from pcoh.semantics.syntax.operators import SYMBOLS
from pcoh.semantics.syntax.terms import Language, Term
from pcoh.semantics.syntax.traversal import children, subterms

type Kind = Literal["parameter", "constructor", "definition", "variable"]
_KINDS: dict[type, Kind] = {t.Defined: "definition", t.Parameter: "parameter", t.Construct: "constructor"}


def choose_names(
    terms: Iterable[Term], declared: Iterable[tuple[Kind, str]], language: Language
) -> dict[tuple[Kind, str], str]:
    """A new name for each name that cannot stay."""
    names = dict.fromkeys(declared)
    mentioned: set[str] = set()
    # Which kind of thing each name must keep meaning; None for a built-in.
    claims: dict[str, Kind | None] = {}
    for term in chain.from_iterable(map(subterms, terms)):
        for bound, _ in children(term):
            names.update(dict.fromkeys(("variable", name) for name in bound))
        match term:
            case t.Variable(name):
                mentioned.add(name)
            case t.Defined(name) | t.Parameter(name) | t.Construct(name, _):
                kind = _KINDS[term.__class__]
                names[kind, name] = None
                if claims.get(name, kind) is not None:
                    claims[name] = kind
            case _ if built_in := _built_in(term):
                claims[built_in] = None
    taken = {name for _, name in names} | mentioned | set(claims)
    chosen: dict[tuple[Kind, str], str] = {}
    tried: dict[str, int] = {}
    for kind, name in (*names, *(("variable", name) for name in sorted(mentioned) if not is_name(name, language))):
        if (kind, name) not in chosen and not (is_name(name, language) and claims.get(name, kind) == kind):
            stem = name.partition("#")[0]
            stem = new = stem if is_name(stem + "_", language) and stem != "_" else "x"
            while new in taken or not is_name(new, language):
                tried[stem] = tried.get(stem, 1) + 1
                new = f"{stem}_{tried[stem]}"
            taken.add(new)
            chosen[kind, name] = new
    return chosen


def _built_in(term: Term) -> str | None:
    match term:
        case t.Primitive(name, _) if name not in SYMBOLS:
            return name
        case t.Constant(bool() as truth):
            return str(truth).lower()
        case t.Omega():
            return "omega"
    return None
