import re
import runpy
import sys

import pytest

from docs.tables import filled, generated
from tests.helpers import CJ, ROOT, WAR

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = {
    f"{page.name} {number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")))
}


def skip_without_its_libraries(code):
    if re.search(r"sb3|torch|champion|train\(", code):
        pytest.importorskip("torch")
    if "spiel" in code:
        pytest.importorskip("pyspiel")


def test_the_generated_tables_are_current():
    for page, tables in generated().items():
        assert page.read_text("utf-8") == filled(page, tables), "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r'(?:\]\(|src=")([^)"#]+)', page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("name", SNIPPETS)
def test_each_snippet_runs(name, tmp_path, monkeypatch):
    skip_without_its_libraries(SNIPPETS[name])
    monkeypatch.chdir(tmp_path)
    exec(SNIPPETS[name], {})


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("aec_loop.py", r"player_2 is paid"),
        (f"maskable_ppo.py {CJ} hand 1", r"random .* 2,000"),
        (f"maskable_ppo.py {WAR} match 1", r"random .* 2,000"),
        (f"torch_ppo.py {CJ} hand 1", r"random .* 2,000"),
        (f"torch_ppo.py {WAR} match 1", r"random .* 2,000"),
        ("openspiel_cfr.py 1", r"exploitability: 0\.\d+ points"),
    ],
)
def test_each_example_runs(line, printed, monkeypatch, capsys):
    script = ROOT / "examples" / line.split()[0]
    skip_without_its_libraries(script.read_text())
    monkeypatch.setattr(sys, "argv", line.split())
    runpy.run_path(str(script))
    assert re.search(printed, capsys.readouterr().out)
