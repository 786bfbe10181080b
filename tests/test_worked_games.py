"""Games worked out by a separate implementation of the rules, chosen for their rare branches."""

import json

import numpy as np
import pytest

import cardenvs
from cardenvs.core.sets import members
from tests.helpers import CJ, ROOT, WAR

CASES = [
    json.loads(line)
    for game in (CJ, WAR)
    for line in (ROOT / "tests" / "data" / f"{game}.jsonl").read_text().splitlines()
]


def summary(game, s):
    if game == CJ:
        return {"scores": s.score.tolist(), "pips": s.pips.tolist()}
    winners = members(s.winners[0] | s.winners[1])
    return {"stacks": s.stack[: s.num_players].tolist(), "pot": s.pot, "winners": winners}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['game']} {case['options']}")
def test_replays_exactly(case):
    env = cardenvs.make(case["game"], **case["options"])
    env.reset(options={"dealer": case["dealer"], "decks": case["decks"]})
    seats, legal, hands, rewards = [], [], [], 0
    for action in case["actions"]:
        seats.append(env.possible_agents.index(env.agent_selection))
        legal.append(np.flatnonzero(env.last()[0]["action_mask"]).tolist())
        env.step(action)
        rewards += np.array(list(env.rewards.values()))
        if env.table.hands_played > len(hands):
            hands.append(summary(case["game"], env.finished_hand))
    expected = case["expect"]
    assert (seats, legal, hands) == (expected["seats"], expected["legal"], expected["hands"])
    assert rewards == pytest.approx(expected["rewards"])
    assert all(env.terminations.values())
