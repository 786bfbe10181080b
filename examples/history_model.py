"""A GRU reads a seat's history, and guesses its opponent's hand.

Usage: python history_model.py [UPDATES]
"""

import sys

import numpy as np
import torch
from torch import Tensor, nn

import cardenvs
from cardenvs import agents

(updates,) = sys.argv[1:] or ("500",)
GAMES, WIDTH, VALUES = 64, 64, 53  # A value is a card, or 52 for one that is not seen.
OPTIONS = {"ranks": "TJQKA", "hand_size": 4, "stock": "top_only", "episode": "hand"}


class Belief(nn.Module):
    """Gives a logit for each card: that the opponent holds it."""

    def __init__(self, kinds: int, seats: int) -> None:
        super().__init__()
        self.seats = seats
        self.embed = nn.Embedding(kinds * seats * VALUES, WIDTH)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        nn.init.constant_(self.gru.bias_hh_l0[WIDTH : 2 * WIDTH], 3.0)  # It starts by remembering.
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 52))

    def forward(self, events: Tensor, lengths: Tensor) -> Tensor:
        kind, seat, value = events.long().unbind(dim=-1)
        states, _ = self.gru(self.embed((kind * self.seats + seat) * VALUES + value))
        return self.head(states[torch.arange(len(states)), lengths - 1])  # The rest is padding.


torch.manual_seed(0)
rng = np.random.default_rng(0)
batch = cardenvs.make_batch("california_jack", GAMES, history=48, **OPTIONS)
player = agents.load("heuristic", "california_jack", **OPTIONS)
model = Belief(len(batch.spec.events), batch.num_players)
optimizer = torch.optim.Adam(model.parameters(), 1e-2)
step, found, held = batch.reset(seed=0), 0, 0

for update in range(1, int(updates) + 1):
    for _ in range(20):  # Games move at random times, so that a batch holds every stage of a hand.
        actions = player.act(step.observation, step.action_mask)
        step = batch.step(actions, active=rng.random(GAMES) < 0.5)
    logits = model(*map(torch.tensor, batch.history(step.seat)))
    # The labels must be from the actor's side too. Plain `state()` is always seat 0's.
    hands = torch.tensor(batch.state(step.seat)[:, batch.spec.state_layout["opponent_hand"]])
    optimizer.zero_grad()
    nn.functional.binary_cross_entropy_with_logits(logits, hands).backward()
    optimizer.step()

    guessed = logits.argsort(dim=1, descending=True).argsort(dim=1) < hands.sum(1, keepdim=True)
    found, held = found + hands[guessed].sum().item(), held + hands.sum().item()
    if update == 1 or update % 50 == 0:
        print(f"update {update:>4}: it names {found / held:.0%} of the opponent's cards")
        found = held = 0
