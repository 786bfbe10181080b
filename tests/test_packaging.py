import shutil
import zipfile

import pytest

from tests.helpers import ROOT, python

FOLDERS = ("cardenvs", "agents", "train", "configs", "seeds")


def test_the_wheel_holds_every_file_under_one_import_name(tmp_path):
    pytest.importorskip("build.env")  # Plain `build` would also find the folder that lint makes.
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {
        "cardenvs/" + path.relative_to(source).as_posix().removeprefix("cardenvs/")
        for path in source.rglob("*.*")
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected


def test_python_started_in_the_checkout_finds_every_part_without_an_editable_install():
    script = """
import sys
sys.meta_path = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
import cardenvs.agents, cardenvs.configs, cardenvs.seeds, cardenvs.train
print(cardenvs.agents.__file__)
"""
    assert python("-c", script, cwd=ROOT).stdout.strip() == str(ROOT / "agents" / "__init__.py")
