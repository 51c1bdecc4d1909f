"""The reduction graph, as something that shows itself."""

from itertools import islice

import networkx

from pcoh.algebra.typeset import to_html
from pcoh.api.report import FEW_ROWS
from pcoh.errors import abridged
from pcoh.markup import html_code, html_math, html_output, html_remark, html_table, html_text


class ReductionGraph(networkx.DiGraph):  # type: ignore[misc]
    def __repr__(self) -> str:
        cut = f", cut short because {reason}" if (reason := self.graph.get("reason")) else ""
        return f"a reduction graph of {len(self):,} terms and {self.number_of_edges():,} steps{cut}"

    def _repr_html_(self) -> str:
        def term(node: int) -> str:
            return html_code(abridged(self.nodes[node]["term"], 120))

        edges = islice(self.edges(data="probability"), FEW_ROWS)
        rows = [[term(a), html_math(f"→<sup>{to_html(p)}</sup>"), term(b)] for a, b, p in edges]
        note = f"Abridged: the first {FEW_ROWS} steps. " * (self.number_of_edges() > FEW_ROWS) + "pcoh.plot draws it."
        return html_output(html_text(repr(self)), html_table(rows), html_remark(note))
