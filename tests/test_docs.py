"""Every example in the README and the manual is run: `pycon` and `console` blocks, and programs."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import pcoh
from pcoh.semantics.checking import check_definitions
from tests.shell import command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def having(kind):
    pages = [page for page in PAGES if blocks(page, kind)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@having("pycon")
def test_python(page):
    test = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0)
    failures = []
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, out=failures.append)
    assert result.attempted
    assert not result.failed, "".join(failures)


@having("console")
def test_commands(page):
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE):
        name, *words = shlex.split(line)
        if name == "cat":
            printed = Path(*words).read_text(encoding="utf-8")
        else:
            assert name == "pcoh"
            printed = "".join(command(*words)[1:])
        assert doctest.OutputChecker().check_output(shown.rstrip(), printed.rstrip(), doctest.ELLIPSIS), (
            f"{line}\n{printed}"
        )


@having("(?:ppcf|cbv|cbpv)")
def test_programs(page):
    for language in "ppcf", "cbv", "cbpv":
        for text in blocks(page, language):
            check_definitions(pcoh.parse(text, page.name, language))


@each_page
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
