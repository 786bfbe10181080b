import os
import shutil

from tests.helpers import ROOT, python

SCRIPT = """
import cardenvs
from cardenvs.engine import engine
spec = cardenvs.spec("california_jack")
tables, open_one = spec.tables(1), engine(spec.game).open_one
open_one(tables, False, 0, 0)
print(tables[0].score[0], len(open_one.stats.cache_hits))
"""


def test_the_cache_is_used_by_a_second_process_and_dropped_when_a_rule_changes(tmp_path):
    shutil.copytree(
        ROOT / "cardenvs", tmp_path / "cardenvs", ignore=shutil.ignore_patterns("__py*")
    )
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}

    def run():
        return python("-c", SCRIPT, cwd=tmp_path, env=environment).stdout.split()

    assert run() == ["0", "0"]
    assert run() == ["0", "1"]
    rules = tmp_path / "cardenvs" / "games" / "california_jack" / "rules.py"
    rules.write_text(rules.read_text().replace("s.score[1] = 0", "s.score[1] = 2"))
    assert run() == ["2", "0"]


def test_the_rules_never_index_out_of_bounds(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = [
        "tests/test_worked_games.py",
        "tests/test_california_jack.py",
        "tests/test_threefour_war.py",
    ]
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, cwd=ROOT, env=checked)


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"torch", "numba", "matplotlib", "PIL"}
    script = f"import sys, cardenvs.train.cli; print({heavy} & set(sys.modules))"
    assert python("-c", script).stdout.strip() == "set()"
