"""What sets the three languages apart: where reduction happens, and the rules for functions, `let` and `fix`."""

from pcoh.semantics.reduction.nodes import Form, Node
from pcoh.semantics.reduction.rules import Effect, Rules
from pcoh.semantics.syntax.terms import Language
from pcoh.semantics.syntax.types import Arrow, unfold


class ByName(Rules):
    """pPCF. A variable stands for a term, so a free one is not a value."""

    def strict(self, form: Form, parts: tuple[Node, ...]) -> tuple[int, ...]:
        match form:
            case "apply":
                return (0,)
            case "let" if isinstance(parts[0].label.type, Arrow):
                return ()
        return super().strict(form, parts)

    def contract(self, redex: Node) -> Node | Effect | None:
        parts = redex.parts
        match redex.label.form:
            case "apply":  # (λx. M)N → M[N/x]
                return self.store.substitute(parts[0].parts[0], parts[1:])
            case "let":  # let x = V in N → N[V/x]; at a function type, let x = M in N → N[M/x]
                return self.store.substitute(parts[1], parts[:1])
            case "fix":  # fix M → (M)(fix M)
                return self.build("apply", redex.label.type, parts[0], redex)
        return super().contract(redex)


class ByValue(Rules):
    values = Rules.values | {"free"}

    def strict(self, form: Form, parts: tuple[Node, ...]) -> tuple[int, ...]:
        return (0, 1) if form == "apply" else super().strict(form, parts)

    def contract(self, redex: Node) -> Node | Effect | None:
        parts = redex.parts
        match redex.label.form:
            case "apply" if parts[0].label.form == "lambda":  # (λx. M)V → M[V/x]
                return self.store.substitute(parts[0].parts[0], parts[1:])
            case "let":  # let x = V in N → N[V/x]
                return self.store.substitute(parts[1], parts[:1])
            case "fix":  # fix x. M → M[fix x. M/x]
                return self.store.substitute(parts[0].parts[0], (redex,))
        return super().contract(redex)


class ByPushValue(Rules):
    """pCBPV. `return V` and `λx. M` are where a computation stops. An operator runs where its value is first met."""

    values = Rules.values | {"free", "thunk", "return"}

    def strict(self, form: Form, parts: tuple[Node, ...]) -> tuple[int, ...]:
        match form:
            case "apply":
                return (1, 0)
            case "force" | "return":
                return (0,)
        return super().strict(form, parts)

    def contract(self, redex: Node) -> Node | Effect | None:
        parts = redex.parts
        match redex.label.form:
            case "apply":  # ⟨λx. M⟩V → M[V/x]
                return self.store.substitute(parts[0].parts[0], parts[1:])
            case "let":  # let x = return V in N → N[V/x]
                return self.store.substitute(parts[1], parts[0].parts)
            case "force" if parts[0].label.form == "thunk":  # force (thunk M) → M
                return parts[0].parts[0]
            case "fix":  # fix M → ⟨M⟩(thunk (fix M))
                function = unfold(parts[0].label.type)
                assert isinstance(function, Arrow)
                return self.build("apply", redex.label.type, parts[0], self.build("thunk", function.domain, redex))
        return super().contract(redex)

    def result(self, effect: Node, value: Node) -> Node:
        return self.build("return", effect.label.type, value)


LANGUAGES: dict[Language, type[Rules]] = {"ppcf": ByName, "cbv": ByValue, "cbpv": ByPushValue}
