"""The stored LALR table is Lark's. To write it again: `python -m tests.semantics.syntax.test_grammar`."""

import json

from lark import Lark

from pcoh.semantics.syntax.parser import TABLE


def built():
    """States are numbered as they are met, since Lark's own numbers vary."""
    lark = Lark(TABLE.with_suffix(".lark").read_text(encoding="utf-8"), parser="lalr", lexer="basic")
    found = lark.parse_interactive("").parser_state.parse_conf
    order, rules, rows = [found.start_state], {}, []
    for state in order:
        row = {}
        for name, (_, to) in sorted(found.states[state].items()):
            if isinstance(to, int):
                order += [to] * (to not in order)
                row[name] = order.index(to)
            else:
                rule = len(to.expansion), to.origin.name, to.alias or to.origin.name
                row[name] = ~rules.setdefault(rule, len(rules))
        rows.append(json.dumps(row, separators=(",", ":")))
    terminals = json.dumps({terminal.pattern.value: terminal.name for terminal in lark.terminals}, sort_keys=True)
    states = ",\n".join(rows)
    return f'{{"terminals": {terminals},\n"rules": {json.dumps(list(rules))},\n"states": [\n{states}\n]}}\n'


def test_the_stored_table_is_that_of_the_grammar():
    assert TABLE.read_text(encoding="utf-8") == built(), __doc__


if __name__ == "__main__":
    TABLE.write_text(built(), encoding="utf-8")
