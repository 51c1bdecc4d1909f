"""Hypothesis generators of well-typed programs, as source text.

Types are given as they are written, as in `programs("cbpv", "U F bool -> F bool")`. Binders reuse a few names, so
that shadowing is common, and every compound term is bracketed.
"""

from hypothesis import strategies as st

from pcoh.semantics.syntax import parse, show_type
from pcoh.semantics.syntax.types import BOOL, NAT, UNIT, Arrow, Data, F, Product, Sum, U

LANGUAGES = ("ppcf", "cbv", "cbpv")
OPTION = Data("option")
DECLARATION = "type option = None | Some(bool)"
BIASES = ("1/2", "1/3", "3/4", "0.1")


def read_type(text):
    return parse(f"var x : {text}").variables[0].meaning


@st.composite
def programs(
    draw, language="ppcf", type=None, *, depth=4, recursion=True, finite=False, bounded=True, data=True, parameter=False
):
    """A closed program of the given type, by default a ground one (under F in pCBPV).

    `recursion=False` leaves out `fix`, recursive definitions and `omega`; `assume` can still lose mass.
    `finite=True` leaves out nat. `bounded=False` lets naturals grow past 3. `data=False` leaves out declared types.
    `parameter=True` declares `param p` and uses it as a bias.
    """
    generator = Generator(draw, language, recursion, finite, bounded, data, parameter)
    type = read_type(type) if type else generator.returning(generator.ground())
    lines, scope = ["param p"] * parameter + [DECLARATION] * data, {}
    for name in ("d", "e")[: draw(st.integers(0, 2))]:
        defined = generator.computation_type()
        visible = {**scope, name: (defined, True)} if recursion else scope
        lines.append(f"def {name} : {show_type(defined)} = {generator.term(defined, visible, depth - 1)}")
        scope[name] = (defined, True)
    return "\n".join([*lines, f"def main : {show_type(type)} = {generator.term(type, scope, depth)}"])


@st.composite
def terms(draw, language="ppcf", type=None, *, variables=None, depth=4, recursion=True, finite=False, bounded=True):
    """One bracketed term, with no declarations, which may use `variables`: a mapping from names to types."""
    generator = Generator(draw, language, recursion, finite, bounded, data=False, parameter=False)
    type = read_type(type) if type else generator.returning(generator.ground())
    scope = {name: (read_type(text), False) for name, text in (variables or {}).items()}
    return f"({generator.term(type, scope, depth)} : {show_type(type)})"


class Generator:
    """A scope maps each name to its type, and to whether it is a definition."""

    def __init__(self, draw, language, recursion, finite, bounded, data, parameter):
        self.draw, self.sorted, self.recursion, self.bounded = draw, language == "cbpv", recursion, bounded
        self.bases = [BOOL, *[NAT] * (not finite), BOOL, UNIT]
        self.grounds = [*self.bases, *self.bases, Product(BOOL, self.bases[1]), *[OPTION] * data]
        self.grounds += [Sum(BOOL, UNIT)] * self.sorted
        self.biases = BIASES + ("p", "p") * parameter

    def pick(self, options):
        return options[self.draw(st.integers(0, len(options) - 1))]

    def returning(self, type):
        return F(type) if self.sorted else type

    def ground(self):
        return self.pick(self.grounds)

    def computation_type(self, order=2):
        result = self.returning(self.ground())
        return Arrow(self.value_type(order - 1), result) if order and self.pick([False, True]) else result

    def value_type(self, order=1):
        if not order or self.pick([True, True, False]):
            return self.ground()
        type = self.computation_type(order)
        return U(type) if self.sorted else type

    def name(self):
        return self.pick("xyzf")

    def bias(self):
        return self.pick(self.biases)

    def term(self, type, scope, depth):
        """A term of pPCF or by value; a computation of pCBPV."""
        forms = self.leaves(type, scope, depth)
        if depth > 0:
            forms = forms[:1] + self.compounds(type, scope, depth - 1) + forms[1:]
        return self.pick(forms)()

    def value(self, type, scope, depth):
        """What an operator, a test or a function is given."""
        if not self.sorted:
            return self.term(type, scope, depth)
        named = [lambda name=name: name for name, found in scope.items() if found == (type, False)]
        return self.pick(named * 3 + self.introductions(type, scope, depth))()

    def leaves(self, type, scope, depth):
        uses = [use for name, found in scope.items() for use in self.uses(name, *found, type, scope, depth)] * 2
        if isinstance(type, Arrow):
            return [lambda: self.function(type, scope, depth), *uses]
        result = type.value if self.sorted else type
        if self.sorted:
            plain = [lambda: f"(return {self.value(result, scope, depth)})"] * 2
        else:
            plain = self.introductions(type, scope, depth)
        effects = {BOOL: [lambda: f"flip({self.bias()})"], NAT: [lambda: f"coin({self.bias()})", lambda: "(rand 3)"]}
        return uses + effects.get(result, []) + plain

    def uses(self, name, found, defined, type, scope, depth):
        """The ways to get `type` from a name: as it is, or applied to arguments."""
        if self.sorted and not defined:
            if not isinstance(found, U):
                return []
            name, found = f"(force {name})", found.computation
        domains = []
        while found != type and isinstance(found, Arrow):
            domains, found = [*domains, found.domain], found.codomain
        if found != type or (domains and depth < 0):
            return []
        return [lambda: f"({' '.join([name, *(self.value(domain, scope, depth - 1) for domain in domains)])})"]

    def function(self, type, scope, depth):
        name = self.name()
        body = self.term(type.codomain, {**scope, name: (type.domain, False)}, depth)
        return f"(\\{name}: {show_type(type.domain)}. {body})"

    def introductions(self, type, scope, depth):
        def part(type):
            return self.value(type, scope, depth - 1)

        match type:
            case U(computation):
                return [lambda: f"(thunk {self.term(computation, scope, depth - 1)})"]
            case Product(left, right):
                return [lambda: f"({part(left)}, {part(right)})"]
            case Sum(left, right):
                written = show_type(type)
                return [lambda: f"(inl {part(left)} : {written})", lambda: f"(inr {part(right)} : {written})"]
            case Data():
                return [lambda: f"Some({part(BOOL)})", lambda: "None"]
        if type == UNIT:
            return [lambda: "()"]
        constants = [lambda: self.pick(["true", "false"] if type == BOOL else "012")]
        if depth <= 0:
            return constants
        if type == BOOL:
            compared = self.ground()
            relations = ["=", "!=", *["<", "<=", ">", ">="] * (compared == NAT)]
            return [
                *constants,
                lambda: f"(not {part(BOOL)})",
                lambda: f"({part(BOOL)} {self.pick(['&&', '||'])} {part(BOOL)})",
                lambda: f"({part(compared)} {self.pick(relations)} {part(compared)})",
            ]
        bound = " % 4" * self.bounded
        return [
            *constants,
            lambda: f"({self.pick(['succ', 'pred'])} {part(NAT)}{bound})",
            lambda: f"(({part(NAT)} {self.pick('+-*')} {part(NAT)}){bound})",
        ]

    def compounds(self, type, scope, depth):
        def same(*bound):
            return self.term(type, {**scope, **{name: (found, False) for name, found in bound}}, depth)

        def given(type):
            return self.value(type, scope, depth)

        def let():
            name, bound = self.name(), self.value_type()
            return f"(let {name} = {self.term(self.returning(bound), scope, depth)} in {same((name, bound))})"

        def apply():
            domain = self.value_type()
            return f"({self.term(Arrow(domain, type), scope, depth)} {given(domain)})"

        def fix():
            name, itself = self.name(), U(type) if self.sorted else type
            return f"(fix (\\{name}: {show_type(itself)}. ({same((name, itself))} <+> {same((name, itself))})))"

        def take_apart():
            subject = self.ground()
            match subject:
                case Product(left, right):
                    return f"(let (x, y) = {given(subject)} in {same(('x', left), ('y', right))})"
                case Sum(left, right):
                    return f"(case {given(subject)} of inl x -> {same(('x', left))} | inr y -> {same(('y', right))})"
                case Data():
                    return f"(case {given(subject)} of None -> {same()} | Some(z) -> {same(('z', BOOL))})"
            if subject == NAT:
                return f"ifz({given(NAT)}, {same()}, z. {same(('z', NAT))})"
            return f"(if {given(BOOL)} then {same()} else {same()})"

        def sequence():
            if self.pick([True, False]):
                return f"({self.term(self.returning(self.ground()), scope, depth)}; {same()})"
            return f"(assume {given(BOOL)}; {same()})"

        forms = [let, take_apart, apply, lambda: f"({same()} <+> {same()})", let, take_apart, sequence]
        return forms + [fix, fix, lambda: f"({same()} <+> omega)"] * self.recursion
