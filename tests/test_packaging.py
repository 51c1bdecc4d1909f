import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = {"pcoh": "pcoh", "semantics": "pcoh/semantics", "proofs": "pcoh/proofs"}


def test_the_wheel_holds_every_module_under_one_name_and_runs(tmp_path):
    project, unpacked = tmp_path / "project", tmp_path / "unpacked"
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, project / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, project)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", project], check=True, capture_output=True
    )
    [wheel] = (project / "dist").glob("*.whl")
    wanted = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in SOURCES.items()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".json", ".lark", ".typed")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted
        archive.extractall(unpacked)

    # A student's own modules of these names must not be taken for ours.
    for name in "semantics.py", "proofs.py":
        (unpacked / name).write_text("raise SystemExit('shadowed')")
    script = "import pcoh; print(pcoh.__file__, pcoh.adequacy('coin + coin').denotation[1])"
    done = subprocess.run([sys.executable, "-c", script], cwd=unpacked, capture_output=True, text=True, check=True)
    assert done.stdout == f"{unpacked / 'pcoh' / '__init__.py'} 1/2\n"
