"""OpenSpiel's CFR+ solves the micro game. Usage: python openspiel_cfr.py [ITERATIONS]"""

import sys

import pyspiel
from open_spiel.python.algorithms import cfr, exploitability

import cardenvs.envs.openspiel  # noqa: F401 (registers the games)

(iterations,) = sys.argv[1:] or ("20",)

game = pyspiel.load_game("cardenvs_california_jack", {"ranks": "2JA", "suits": 2, "hand_size": 2})
solver = cfr.CFRPlusSolver(game)
for _ in range(int(iterations)):
    solver.evaluate_and_update_policy()
print(f"exploitability: {exploitability.exploitability(game, solver.average_policy()):.4f} points")
