"""Other people's agents get the score that they earn."""

import random
import sys
import threading
from types import ModuleType, SimpleNamespace

import gymnasium
import numpy as np
import pytest

import cardenvs
from cardenvs import agents
from cardenvs.games import threefour_war
from cardenvs.measures.duplicate import Duplicate
from cardenvs.measures.recording import record_game
from cardenvs.records import read_record
from cardenvs.train import evaluate, exploit, tournament
from tests.helpers import CJ, MICRO, WAR, random_actions

HAND = {"episode": "hand"}
JACK = cardenvs.spec(CJ).layout


class Counter:
    """Its move depends on every observation that it has had in this episode."""

    def __init__(self, game=None, seed=None, **options):
        self.total = None

    def reset(self):
        self.total = 0

    def act(self, observation, action_mask):
        self.total += int(observation.sum() * 100)
        legal = np.flatnonzero(action_mask)
        return legal[self.total % len(legal)]


class TrumpNoter:
    """It has no `reset`: it notes the trump suit at a hand's first trick, and then plays trumps."""

    def act(self, observation, action_mask):
        if not observation[JACK["played"]].any():
            self.trump = observation[JACK["trump"]].argmax()
        return max(np.flatnonzero(action_mask), key=lambda c: (c // 13 == self.trump, c % 13))


class OneRow:
    """Given a batch, it would return the right shape and the wrong moves."""

    def act(self, observation, action_mask):
        ranks = 1 + np.arange(52) % 13
        following = observation[JACK["led_suit"]].any()
        return (action_mask * (14 - ranks if following else ranks)).argmax(axis=-1)


class Lowest:
    batched = True

    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1)


class Singly:
    def __init__(self, agent):
        self.agent = agent

    def act(self, observation, action_mask):
        return self.agent.act(observation[None], action_mask[None])[0]


def aec_rewards(game, lineup, deals, seed, **options):
    """[deal, the first agent's side], by a plain loop. `random` takes the table's random moves."""
    env = cardenvs.make(game, illegal_action="random", **options)
    sides, rewards = env.spec.sides, np.zeros((deals, len(lineup)))
    for deal, first in np.ndindex(rewards.shape):
        seated = [lineup[(side - first) % len(lineup)] for side in sides]
        seated = [
            agents.load(each, game) if each in ("heuristic", "caller") else each for each in seated
        ]
        seated = [each() if isinstance(each, type) else each for each in seated]
        for agent in seated:
            getattr(agent, "reset", list)()
        env.reset(seed=seed, options={"deal": deal})
        while not env.terminations[own := f"player_{sides.index(first)}"]:
            agent = seated[env.possible_agents.index(env.agent_selection)]
            agent = Singly(agent) if isinstance(agent, Lowest) else agent
            env.step(-1 if agent == "random" else agent.act(*env.last()[0].values()))
        rewards[deal, first] = env.rewards[own]
    return rewards


@pytest.mark.parametrize(
    ("game", "options", "lineup"),
    [
        (CJ, HAND, [TrumpNoter, "random"]),
        (CJ, HAND, [OneRow, "random"]),
        (CJ, {"target": 3}, [Counter, "heuristic"]),
        (CJ, {"target": 3}, [Lowest, Counter]),
        (WAR, {}, [Counter, "caller", "random", "heuristic"]),
        (WAR, {"num_players": 3}, [Lowest, Counter, Counter]),
        (WAR, HAND, ["heuristic", Counter, Lowest, "caller"]),
    ],
)
def test_rewards_are_exactly_those_of_a_plain_aec_loop(game, options, lineup):
    deals = 150  # More than there are tables for agents that remember, so copies play again.
    expected = aec_rewards(game, lineup, deals, 3, **options)
    given = [each() if isinstance(each, type) else each for each in lineup]
    players = [agents.player_for(each, game, 0, **options) for each in given]
    places = np.tile(range(len(lineup)), (deals, 1))
    play = Duplicate(cardenvs.spec(game, **options), players, places, 3, duplicate=True)
    play.play()
    assert (play.rewards[..., 0] == expected).all()
    settings = {"games": expected.size, "seeds": 3, "duplicate": True, "adjust": False, **options}
    report = evaluate(game, given[0], lineup=given[1:], **settings)
    assert [result.reward.mean for result in report.results] == [pytest.approx(expected.mean())]


def test_an_agent_takes_a_whole_side_and_each_of_its_seats_has_its_own(monkeypatch):
    teams = ModuleType("war_in_teams")
    vars(teams).update(vars(threefour_war), sides=lambda options: (0, 1, 0, 1))
    monkeypatch.setitem(sys.modules, "war_in_teams", teams)
    monkeypatch.setitem(cardenvs.GAMES, "teams", "war_in_teams")
    monkeypatch.setattr(cardenvs.arena, "rule_modules", lambda _: (cardenvs.agents.uniform,))
    expected = aec_rewards("teams", [Counter, Lowest], 20, 0, **HAND)
    (result,) = evaluate("teams", Counter(), Lowest(), games=40, seeds=0, **HAND).results
    assert (result.games, result.reward.mean) == (40, pytest.approx(expected.mean()))


def test_a_tournament_and_a_replay_keep_each_seats_memory():
    expected = aec_rewards(CJ, [Counter, "heuristic"], 150, 3, **HAND)
    league = tournament(CJ, ["heuristic", Counter()], games=300, seeds=3, workers=1, **HAND)
    assert league.entrants[1].results[0].reward.mean == pytest.approx(expected.mean())
    shared = record_game(WAR, [Counter()], seed=0)
    assert shared.actions == record_game(WAR, [Counter() for _ in range(4)], seed=0).actions


def test_no_batch_holds_a_deal_twice_and_no_copy_meets_one_twice():
    hands, openings = [], {}

    class Peeker(Lowest):
        def act(self, observation, action_mask):
            fresh = observation[~observation[:, JACK["played"]].any(axis=1)]
            hands.append([frozenset(np.flatnonzero(row[JACK["hand"]])) for row in fresh])
            return super().act(observation, action_mask)

    class Noter(TrumpNoter):
        def act(self, observation, action_mask):
            if not observation[JACK["played"]].any():
                openings.setdefault(self, []).append(frozenset(observation[:52].nonzero()[0]))
            return super().act(observation, action_mask)

    batch = cardenvs.make_batch(CJ, 300)
    batch.reset(seed=0)
    deal_of = {
        frozenset(np.flatnonzero(row[:52])): deal
        for seat in range(2)
        for deal, row in enumerate(batch.observe(seat))
    }
    for agent in (Peeker(), Noter()):
        evaluate(CJ, agent, [agent, "random"], games=600, seeds=0, **HAND)
    for met in (hands, openings.values()):
        assert sum(map(len, met)) == 1800
        assert all(len({deal_of[hand] for hand in each}) == len(each) for each in met)


def test_the_original_never_plays_and_its_copies_draw_differently():
    draws = []

    class Dicer(Counter):
        def __init__(self):
            self.dice = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
            self.inner = agents.load("random", CJ, 0)

        def reset(self):
            super().reset()
            moves = self.inner.act(np.zeros((9, JACK.size)), np.ones((9, 52)))
            draws.append([*(die.random() for die in self.dice), hash(tuple(moves))])

    original = Dicer()
    first, second = (evaluate(CJ, original, "random", games=40, **HAND) for _ in range(2))
    assert (first, draws[:40]) == (second, draws[40:])
    assert [len(set(column)) for column in zip(*draws, strict=True)] == [40] * 4
    assert not hasattr(original, "total")


def test_a_factory_makes_each_seats_agent_with_a_seed_of_its_own():
    seeds = []

    def factory(game, seed, episode):
        seeds.append(seed)
        return SimpleNamespace(act=OneRow().act, lock=threading.Lock())

    (result,) = evaluate(CJ, factory, "random", games=20, **HAND).results
    assert result == evaluate(CJ, OneRow(), "random", games=20, **HAND).results[0]
    assert len(set(seeds)) == len(seeds) > 20
    tournament(CJ, [factory, "random"], games=4, workers=1, **HAND)
    with pytest.raises(cardenvs.InputError, match=r"cannot be copied .* give a factory"):
        evaluate(CJ, factory(CJ, 0, "hand"))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (SimpleNamespace(act=lambda seen, mask: mask.argmax(axis=1)), "batched = True"),
        (SimpleNamespace(act=lambda seen, mask: mask), "one action .* batched = True"),
        (lambda game: Counter(), r"must take \(game, seed, \*\*options\): .*'seed'"),
        (Lowest, "must take"),
    ],
)
def test_an_agent_that_breaks_the_contract_is_told_how_in_one_line(agent, message):
    with pytest.raises(cardenvs.InputError, match=message) as refusal:
        evaluate(CJ, agent, games=4)
    assert "\n" not in str(refusal.value)


def test_a_lineup_fills_the_other_sides_clockwise(tmp_path):
    lineup = ["caller", "folder", "heuristic"]
    report = evaluate(WAR, Counter(), lineup=lineup, games=8, records=tmp_path / "games")
    assert [result.against for result in report.results] == ["caller, folder, heuristic"]
    record = read_record(tmp_path / "games" / "opponent-1" / "deal-1-seat-2.json")
    assert record.players == ["folder", "heuristic", "Counter", "caller"]
    with pytest.raises(cardenvs.InputError, match="must name 3 agents"):
        evaluate(WAR, "random", lineup=lineup[:2])


@pytest.mark.parametrize("game", [CJ, WAR])
def test_opponents_in_the_vector_env_keep_a_memory_for_each_seat_of_each_game(game):
    envs = gymnasium.make_vec(f"cardenvs/{game}-v0", 8, opponents=Counter(), seat=0, **HAND)
    info, paid = envs.reset(seed=5)[1], np.full(8, np.nan)
    while np.isnan(paid).any():
        _, rewards, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        paid = np.where(ended & np.isnan(paid), rewards, paid)
    lineup = [Lowest, *[Counter] * (cardenvs.spec(game).num_players - 1)]
    assert (paid == aec_rewards(game, lineup, 8, 5, **HAND)[:, 0]).all()


def test_an_opponent_that_may_remember_waits_for_a_new_episode():
    firsts = []

    class Newcomer(Counter):
        def act(self, observation, action_mask):
            if not self.total:
                firsts.append(observation[JACK["played"]].any())
            return super().act(observation, action_mask)

    envs, rng = gymnasium.make_vec(f"cardenvs/{CJ}-v0", 4, **HAND), np.random.default_rng(0)
    masks = envs.reset(seed=0)[1]["action_mask"]
    for step in range(30):
        if step == 5:
            envs.set_opponents(Newcomer())
        masks = envs.step(random_actions(masks, rng))[-1]["action_mask"]
    assert firsts == [False] * 4


def test_exact_exploitability_follows_an_agents_memory():
    class Forgetful:
        """`heuristic`, but in its second move it plays its lowest card."""

        batched = True

        def __init__(self):
            self.inner = agents.load("heuristic", CJ, **MICRO)

        def second(self, observation):
            return np.count_nonzero(observation[..., JACK["played"]], axis=-1) == 2

        def act(self, observation, mask):
            return self.probabilities(observation, mask).argmax(axis=-1)

        def probabilities(self, observation, mask):
            lowest, usual = np.eye(52)[mask.argmax(-1)], self.inner.probabilities(observation, mask)
            return np.where(np.expand_dims(self.second(observation), -1), lowest, usual)

    class Remembering(Forgetful):
        """The same play, by counting its own moves."""

        batched = False

        def reset(self):
            self.moves = 0

        def second(self, observation):
            return self.moves == 1

        def act(self, observation, mask):
            action = super().act(observation, mask)
            self.moves += 1
            return action

    found = [exploit(CJ, each, **MICRO) for each in (Remembering(), Forgetful(), "heuristic")]
    assert found[0].exact
    assert found[0].exploitability == pytest.approx(found[1].exploitability)
    assert abs(found[0].exploitability - found[2].exploitability) > 0.01


def test_a_run_is_never_mistaken_for_the_agent_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "heuristic").mkdir()
    (tmp_path / "heuristic" / "policy.json").touch()
    with pytest.raises(cardenvs.InputError, match=r"builtin:heuristic for .* \./heuristic for"):
        evaluate(CJ, "heuristic")
    report = evaluate(CJ, "builtin:heuristic", games=4)
    assert [result.against for result in report.results] == ["random", "heuristic"]
