"""The replay page, in a real browser."""

import json
import re
import shutil

import pytest

from cardenvs.core.cards import RANK, SUIT
from cardenvs.measures.recording import record_game
from cardenvs.view.exports import export
from cardenvs.view.replay import story
from tests.helpers import WAR

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))

    def open_page(record, seat=None):
        export(record, tmp_path / "game.html", seat)
        page.goto((tmp_path / "game.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def faces_shown(page):
    texts = page.locator(".card:not(.back)").all_text_contents()
    return sorted(text.replace("\n", "").replace("\ufe0e", "") for text in texts)


def faces(scene):
    ranks = [*map(str, range(2, 11)), *"JQKA"]
    numbers = [card.number for pile in scene.seats + scene.middle for card in pile.cards]
    return sorted(ranks[RANK[n]] + "♣♦♥♠"[SUIT[n]] for n in numbers if n >= 0)


def test_stepping_through_a_hand_shows_only_the_seats_own_view(game, show):
    record = record_game(game, ["heuristic"], seed=1, episode="hand")
    page, moments = show(record), story(record)
    page.select_option("#view", label="player_1's view")
    for moment in moments:
        assert page.text_content("#sentence") == moment.beat.sentence
        assert faces_shown(page) == faces(moment.beat.scene.seen_from(1))
        page.keyboard.press("ArrowRight")
    assert page.is_disabled("#next")

    page.keyboard.press("Home")
    page.select_option("#view", label="See everything")
    assert faces_shown(page) == faces(moments[0].beat.scene)
    page.fill("#slider", "5")
    page.click("#next")
    page.click("#next")
    page.click("#back")
    assert page.text_content("#count") == f"7 / {len(moments)}"


def test_a_page_for_one_seat_holds_no_hidden_card(game, show):
    page = show(record_game(game, ["random"], seed=0), seat=1)
    piles = json.loads(page.text_content("#game"))["piles"]
    assert all(seen_by >> 1 & 1 for pile in piles for _, seen_by in pile["cards"])
    assert page.locator("option").all_text_contents() == ["player_1's view"]


def test_a_neural_agents_opinion_shows_to_its_own_seat_alone(show):
    pytest.importorskip("torch")
    record = record_game(WAR, ["champion"], seed=0, episode="hand")
    page, mover = show(record), story(record)[1].mover
    page.click("#next")
    page.select_option("#view", str(mover))
    assert re.search(r"expected a reward of -?\d.*check.*%", page.text_content("#opinion"))
    page.select_option("#view", str((mover + 1) % 4))
    assert page.text_content("#opinion") == ""


def test_text_from_a_record_stays_text(show):
    name = "</script><b id=bold>Zoë & co</b><!--"
    page = show(record_game(WAR, ["folder"], seed=0).model_copy(update={"players": [name] * 4}))
    assert page.locator(".player").all_text_contents() == [name] * 4
    assert page.locator("#bold").count() == 0
