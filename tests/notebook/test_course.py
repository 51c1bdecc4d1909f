"""Every notebook runs, shows what was saved in it, accepts its solutions and refuses wrong ones."""

import copy
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from tests.notebook.course import FOLDER, NOTEBOOKS, execute

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
BLANK = re.compile(r"^(\w+) = \.\.\.\n", re.MULTILINE)
# An answer of the right kind that is not right: a program that never returns, or another value.
SPOIL = """
def spoiled(answer):
    if isinstance(answer, bool):
        return not answer
    if isinstance(answer, list):
        return answer[::-1]
    if isinstance(answer, str):
        return answer + "1" if answer[0].isdigit() else "omega"
    return answer + 1
"""


def shown(cell):
    """The text of its outputs, to six places: the last digits of a bound depend on floats that guide the search."""
    texts = [out.get("evalue") or out.get("text") or out.data["text/plain"] for out in cell.get("outputs", [])]
    return [re.sub(r"(\.\d{6})\d+", r"\1", text).split() for text in texts]


def test_the_course_is_numbered_and_each_notebook_has_solutions():
    assert [path.name[:2] for path in NOTEBOOKS] == [f"{number}_" for number in range(1, 10)]
    assert sorted(path.stem for path in (FOLDER / "solutions").glob("*.py")) == [path.stem for path in NOTEBOOKS]


@each_notebook
def test_a_saved_notebook_is_small_and_its_links_lead_somewhere(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert path.stat().st_size < 250_000
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    prose = re.sub(r"\$+[^$]+\$+", "", "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown"))
    links = re.findall(r"\]\(([^)]+)\)", prose)
    assert links and [link for link in links if not (FOLDER / link).exists()] == []


@each_notebook
def test_a_notebook_and_its_exercises(path):
    saved = nbformat.read(path, 4)
    exercises = [cell.source for cell in saved.cells if cell.cell_type == "code" and BLANK.search(cell.source)]
    right = [new_code_cell(BLANK.sub("", source)) for source in exercises]
    wrong = [
        new_code_cell(BLANK.sub(r"\1 = spoiled(\1)\n", source), metadata={"tags": ["raises-exception"]})
        for source in exercises
    ]
    solutions = new_code_cell((FOLDER / "solutions" / f"{path.stem}.py").read_text(encoding="utf-8") + SPOIL)
    notebook = copy.deepcopy(saved)
    notebook.cells += [solutions, *right, *wrong]
    execute(notebook)

    assert len(exercises) >= 3
    for before, after in zip(saved.cells, notebook.cells, strict=False):
        assert shown(after) == shown(before), f"to save new outputs: python -m tests.notebook.course {path}"
        assert after.source not in exercises or shown(after)[0][:3] == ["Not", "solved", "yet:"]
    assert [shown(cell)[0][0] for cell in right] == ["Solved:"] * len(exercises)
    assert [cell.outputs[0].get("ename") for cell in wrong] == ["WrongAnswer"] * len(exercises)
