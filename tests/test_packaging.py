import shutil
import zipfile

import pytest

from tests.helpers import ROOT, python

LINKED = ("agents", "configs", "seeds", "train")


@pytest.fixture(params=["links", "no links"])
def checkout(request, tmp_path):
    """A copy as git makes it. Where it can make no link, it writes the target's name in a file."""
    copy = tmp_path / "checkout"
    for folder in ("cardenvs", *LINKED):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=skipped)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    if request.param == "no links":
        for folder in LINKED:
            (copy / "cardenvs" / folder).unlink()
            (copy / "cardenvs" / folder).write_text(f"../{folder}")
    return copy


def test_the_wheel_holds_every_file_once_under_one_import_name(checkout, tmp_path):
    pytest.importorskip("build.env")  # Plain `build` would also find a folder of that name.
    (checkout / "train" / "new").mkdir()
    (checkout / "train" / "new" / "__init__.py").touch()
    expected = {
        "cardenvs/" + path.relative_to(checkout).as_posix().removeprefix("cardenvs/")
        for path in checkout.glob("*/**/*.*")
    }
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, checkout)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert sorted(name for name in wheel.namelist() if "-info/" not in name) == sorted(expected)


def test_python_started_in_a_checkout_finds_its_parts_and_not_their_neighbours(checkout):
    (checkout / "tests").mkdir()
    script = f"""
from importlib.util import find_spec
for part in {LINKED}:
    print(find_spec("cardenvs." + part).origin)
assert not find_spec("cardenvs.tests")
"""
    found = python("-c", script, cwd=checkout).stdout.splitlines()
    for part, path in zip(LINKED, found, strict=True):
        assert (checkout / part / "__init__.py").samefile(path)
