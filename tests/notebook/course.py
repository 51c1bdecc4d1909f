"""Runs the notebooks. `python -m tests.notebook.course [NOTEBOOK…]` writes their outputs anew."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent.parent / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
# A saved widget is dead without its kernel, and viewers that show HTML never read the LaTeX beside it.
UNSAVED = ("application/vnd.jupyter.widget-view+json", "text/latex")


def execute(notebook):
    """In a new kernel. Only a cell that is tagged `raises-exception` may fail."""
    options = {"record_timing": False, "store_widget_state": False, "resources": {"metadata": {"path": FOLDER}}}
    return NotebookClient(
        notebook, timeout=600, extra_arguments=["--HistoryManager.enabled=False"], **options
    ).execute()


def refresh(path):
    notebook = execute(nbformat.read(path, 4))
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "text/html" in output.get("data", {}):
                output.data = {kind: value for kind, value in output.data.items() if kind not in UNSAVED}
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for each in sys.argv[1:] or NOTEBOOKS:
        refresh(each)
