"""How soon a long match's analysis board opens, and how long a step takes, in Chromium.

Run it as `python -m benchmarks.board`.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import cardenvs
from benchmarks.timing import REPEATS
from cardenvs.measures.recording import record_game

# A timer that is set in a frame's callback runs once that frame has been painted.
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
_OPENED = f"async () => {{ {_PAINTED} return performance.now(); }}"
_STEPS = f"""async () => {{
  const times = [];
  for (let step = 0; step < 200; step++) {{
    const start = performance.now();
    document.getElementById("next").click();
    {_PAINTED}
    times.push(performance.now() - start);
  }}
  return times;
}}"""


def measure(path: Path) -> str:
    with sync_playwright() as driver:
        browser, opened = driver.chromium.launch(executable_path=shutil.which("chromium")), []
        for _ in range(REPEATS):
            page = browser.new_page(viewport={"width": 1366, "height": 657})
            page.goto(f"{path.as_uri()}#step=4000")
            opened.append(page.evaluate(_OPENED))
        median, slow = np.percentile(page.evaluate(_STEPS), [50, 95])
    return (
        f"{path.stat().st_size / 1e6:.1f} MB, painted {min(opened):.0f} ms after opening."
        f" A step is painted in {median:.0f} ms, and 95% within {slow:.0f} ms."
    )


def main() -> None:
    record = record_game("threefour_war", ["champion"], 3, num_players=10, stack=100_000)
    with tempfile.TemporaryDirectory() as folder:
        cardenvs.replay(record).save(path := Path(folder, "match.html"))
        print(f"{len(record.decks)} hands and {len(record.actions):,} moves: {measure(path)}")


if __name__ == "__main__":
    main()
