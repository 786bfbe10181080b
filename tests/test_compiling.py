import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.helpers import ROOT, isolated, python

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


PLAY = """
import cardenvs
batch = cardenvs.make_batch("california_jack", 8)
batch.step(batch.reset(seed=0).action_mask.argmax(axis=1))
print(batch.state().sum())
"""


def test_processes_that_start_together_on_a_cold_cache_all_work(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with ThreadPoolExecutor(3) as pool:
        printed = list(pool.map(lambda _: python("-c", PLAY, env=cold).stdout, range(4)))
    assert printed == [python("-c", PLAY).stdout] * 4


def test_a_read_only_install_works_with_nowhere_to_cache(tmp_path):
    shutil.copytree(
        ROOT / "cardenvs", tmp_path / "cardenvs", ignore=shutil.ignore_patterns("__py*")
    )
    shell = 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && cd && "$@"'
    command = ["unshare", "-rm", "sh", "-c", shell, "sh", sys.executable, "-c", PLAY]
    done = isolated(command, env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]})
    assert (done.stdout, done.stderr) == (python("-c", PLAY).stdout, "")
    assert not list(tmp_path.rglob("*.nbi"))


def test_the_rules_never_index_out_of_bounds():
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    tests = [
        "tests/test_worked_games.py",
        "tests/test_california_jack.py",
        "tests/test_threefour_war.py",
    ]
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, cwd=ROOT, env=checked)


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"torch", "numba", "matplotlib", "PIL"}
    script = f"import sys, cardenvs.cli.commands; print({heavy} & set(sys.modules))"
    assert python("-c", script).stdout.strip() == "set()"
