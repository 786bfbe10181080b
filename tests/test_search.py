import signal

import pytest

import cardenvs
from cardenvs import agents
from cardenvs.core.records import snapshot
from cardenvs.core.sets import members
from cardenvs.games.california_jack.rules import play, point_lead
from cardenvs.train import evaluate
from tests.helpers import CJ, WAR, dealt, positions, turns


def worth(s, seat):
    """To `seat`, of a finished hand: the match won or lost first, and then the score."""
    if s.single_hand:
        return (point_lead(s, seat, 4),)
    if not s.playing:
        return (1 if s.score[seat] >= s.target else -1), point_lead(s, seat, 4)
    return 0, s.score[seat] - s.score[1 - seat]


def brute_force(record, card, seat):
    after = snapshot(record)
    play(after, card)
    if not after.legal:
        return worth(after, seat)
    results = [brute_force(after, reply, seat) for reply in members(after.legal)]
    return max(results) if after.seat == seat else min(results)


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({"episode": "hand"}, [0, 0]),
        ({"stock": "top_only"}, [8, 9]),
        ({"follow": "all_fours"}, [7, 7]),
    ],
)
def test_endings_agree_with_brute_force(options, scores):
    # A short deck keeps points in play to the end.
    options |= {"ranks": "2TJQA", "hand_size": 4}
    env, agent = cardenvs.make(CJ, **options), agents.load("search", CJ, 0, budget=1, **options)
    choices_that_mattered = 0
    for seed in range(80):
        env.reset(seed=seed, options={"scores": scores})
        s = env.table
        for _ in turns(env, seed):
            if s.drawn == s.deck_size and not s.hands_played:
                results = {card: brute_force(s, card, s.seat) for card in members(s.legal)}
                seen = env.last()[0]
                card = agent.act(seen["observation"], seen["action_mask"])
                assert results[card] == max(results.values())
                choices_that_mattered += len(set(results.values())) > 1
    assert choices_that_mattered > 30


@pytest.mark.parametrize(
    ("game", "options", "games"), [(CJ, {"episode": "hand"}, 400), (WAR, {}, 200)]
)
def test_it_beats_the_heuristic_even_on_a_small_budget(game, options, games):
    assert (
        evaluate(game, "search:200", "heuristic", games=games, **options).results[0].reward.low > 0
    )


def test_it_keeps_to_its_budget(game):
    agent = agents.load("search", game, 0, budget=50)
    observations, masks = positions(game, games=1)
    agent.act(observations, masks)
    assert 0 < agent.simulations <= 50 * len(masks)


def test_pausing_changes_no_move(game, monkeypatch):
    observations, masks = positions(game, games=2)

    def played(work):
        monkeypatch.setattr("cardenvs.agents.search.monte_carlo.WORK_PER_CALL", work)
        agent = agents.load("search:300", game, 0)
        return agent.act(observations, masks).tolist(), agent.simulations

    assert played(1) == played(1000) == played(10**9)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this needs an interval timer")
def test_a_signal_is_heard_in_the_middle_of_a_move():
    # Two neighbouring cards do equally well, so the race between them takes the whole budget.
    seen = dealt(CJ, "3c 9d 4c 8d As", hand_size=2).last()[0]
    agent = agents.load("search:5000000", CJ, 0, hand_size=2)

    def interrupt(*_):
        if agent.simulations:
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            agent.act(*seen.values())
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)
    assert agent.simulations < agent.budget / 2


def test_only_search_takes_a_budget():
    with pytest.raises(cardenvs.InputError, match="only search"):
        agents.load("heuristic", CJ, budget=5)
    with pytest.raises(cardenvs.InputError, match="budget must be a whole number"):
        agents.load("search:0", CJ)
