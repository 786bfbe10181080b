"""Single hands as OpenSpiel games. Importing this registers each as `cardenvs_` and its name.

Chance deals the order of the deck, card by card, and then the last seat deals the hand from it.
"""

import hashlib
from typing import Any

import numpy as np

from cardenvs.agents.base import BaseAgent, as_rows, require_turn
from cardenvs.agents.recalling import imagined
from cardenvs.core.cards import NUM_CARDS, card_name
from cardenvs.core.errors import InputError, action_number, needs_extra
from cardenvs.core.records import Array
from cardenvs.core.sets import members
from cardenvs.engine import ILLEGAL, engine
from cardenvs.registry import ADAPTERS, GAMES
from cardenvs.specs import Spec
from cardenvs.view.text import scene_text

with needs_extra("openspiel"):
    import pyspiel
    from open_spiel.python.algorithms import ismcts, mcts

_MAX_DECISIONS = 1000  # ThreeFour War's longest hand has fewer than half as many.
_MAX_REWARD = 2.0**24


def _game_type(name: str) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=f"cardenvs_{name}",
        long_name=f"cardenvs {name}, one hand",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=10,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={k: v for k, v in Spec(name, {}).options.items() if k != "episode"},
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    name: str

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        one_hand = {} if Spec(self.name, {}).single_hand else {"episode": "hand"}
        spec = self.spec = Spec(self.name, {**(parameters or {}), **one_hand})
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(spec.actions),
            max_chance_outcomes=NUM_CARDS,
            num_players=spec.num_players,
            min_utility=-_MAX_REWARD,
            max_utility=_MAX_REWARD,
            utility_sum=0.0,
            max_game_length=_MAX_DECISIONS,
        )
        super().__init__(_game_type(self.name), facts, parameters or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return NUM_CARDS

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        return _Observer(self.spec, perfect_recall=bool(kind and kind.perfect_recall))

    def state_from(self, observation: Array, seed: int, player: int = 0) -> "SpielState":
        """A state in which `player` makes this observation, with the hidden cards drawn afresh."""
        seen = as_rows("observation", observation, self.spec.layout.size, np.float32)
        state = SpielState(self)
        state.begin_from(imagined(self.spec, seen, 1, seed), player)
        return state


class SpielState(pyspiel.State):  # type: ignore[misc]
    """It holds only plain values, since OpenSpiel copies a state by deep-copying its attributes."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.spec = game.spec
        self._deck = b""
        self._record = b""  # Empty until the hand is dealt.
        self._first = 0  # The player who sits in the record's seat 0.
        self._turn = int(pyspiel.PlayerId.CHANCE)
        self._legal = 0
        self._moves = b""
        self._memories = (b"",) * self.spec.num_players
        self._sunk = (0.0,) * self.spec.num_players  # What a resampled record no longer shows.

    def _tables(self) -> Array:
        return np.frombuffer(bytearray(self._record), self.spec.game.STATE)

    def _seat(self, player: int) -> int:
        return (player - self._first) % self.spec.num_players

    def current_player(self) -> int:
        return self._turn

    def is_terminal(self) -> bool:
        return bool(self._turn == pyspiel.PlayerId.TERMINAL)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        cards = self._undealt()
        return [(card, 1 / len(cards)) for card in cards]

    def _undealt(self) -> list[int]:
        return [card for card in self.spec.cards if card not in self._deck]

    def _legal_actions(self, player: int) -> list[int]:
        return members(self._legal)

    def _action_to_string(self, player: int, action: int) -> str:
        return card_name(action) if player == pyspiel.PlayerId.CHANCE else self.spec.actions[action]

    def _apply_action(self, action: int) -> None:
        if not self._record:
            self._deal(action)
            return
        tables, move = self._tables(), engine(self.spec.game).move_one
        if move(tables, action_number(action), *self._blank_view()) == ILLEGAL:
            raise self.spec.illegal(action, self._legal, f"for player {self._turn}")
        self._moves += bytes([action])
        self._keep(tables)

    def _deal(self, card: int) -> None:
        if card not in self._undealt():
            raise InputError(f"chance cannot deal {card}: the cards left are {self._undealt()}")
        self._deck += bytes([card])
        tables, loops = self.spec.tables(1), engine(self.spec.game)
        if len(self._deck) == self.spec.cards_used:
            loops.open_one(tables, False, np.uint64(0), 0)
            tables[0].dealer = self.spec.num_players - 1
            tables[0].deck[: len(self.spec.cards)] = [*self._deck, *self._undealt()]
            loops.deal_one(tables, False, *self._blank_view())
            self._keep(tables)

    def begin_from(self, tables: Array, player: int) -> None:
        self._first = player
        self._keep(tables)

    def _keep(self, tables: Array) -> None:
        s = tables[0]
        self._record, self._legal = tables.tobytes(), int(s.legal)
        turn = (int(s.seat) + self._first) % self.spec.num_players
        self._turn = turn if self._legal else int(pyspiel.PlayerId.TERMINAL)
        self._memories = tuple(
            hashlib.blake2b(memory + self.seen_by(player).tobytes(), digest_size=10).digest()
            for player, memory in enumerate(self._memories)
        )

    def _blank_view(self) -> tuple[Array, Array]:
        return np.zeros(self.spec.layout.size, "f"), np.zeros(len(self.spec.actions), np.int8)

    def seen_by(self, player: int) -> Array:
        view = self._blank_view()
        if self._record:
            engine(self.spec.game).look_one(self._tables(), self._seat(player), *view)
        return view[0]

    def shown_to(self, player: int | None) -> str:
        if not self._record:
            return f"{len(self._deck)} cards shuffled"
        seat = None if player is None else self._seat(player)
        return scene_text(self.spec.game.scene(self._tables()[0]).seen_from(seat))

    def recalled_by(self, player: int) -> str:
        """Every move, and a digest of every observation that the player has made."""
        moves = ", ".join(self.spec.actions[move] for move in self._moves)
        return f"player {player} | {moves} | {self._memories[player].hex()}"

    def _payoffs(self) -> Array:
        """By player, as if the episode ended now."""
        tables, payoffs = self._tables(), np.zeros(self.spec.num_players)
        tables[0].playing = 0
        engine(self.spec.game).settle_one(tables, -1, payoffs)
        total: Array = np.roll(payoffs, self._first) + self._sunk
        return total

    def returns(self) -> list[float]:
        return self._payoffs().tolist() if self.is_terminal() else [0.0] * self.spec.num_players

    def resample_from_infostate(self, player: int, sampler: Any) -> "SpielState":
        """A state that `player` cannot tell from this one. Its `history()` starts from here."""
        seed = int(sampler() * 2**53)
        state: SpielState = self.get_game().state_from(self.seen_by(player), seed, player)
        state._moves = self._moves
        memories = list(state._memories)
        memories[player] = self._memories[player]
        state._memories = tuple(memories)
        state._sunk = tuple((self._payoffs() - state._payoffs()).tolist())
        return state

    def __str__(self) -> str:
        return f"{' '.join(map(card_name, self._deck))}\n{self.shown_to(None)}"


class _Observer:
    def __init__(self, spec: Spec, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = np.zeros(spec.layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.seen_by(player)

    def string_from(self, state: SpielState, player: int) -> str:
        return state.recalled_by(player) if self._perfect_recall else state.shown_to(player)


class ISMCTS(BaseAgent):
    """OpenSpiel's Python ISMCTS bot as an agent, for single hands."""

    def __init__(self, game: str, seed: int | None = None, simulations: int = 100, **options: Any):
        super().__init__("ISMCTS", Spec(game, options), seed)
        if not self.spec.single_hand:
            raise InputError("OpenSpiel plays single hands: set the option episode=hand")
        options.pop("episode", None)
        self._game = pyspiel.load_game(f"cardenvs_{game}", options)
        self._simulations = simulations

    def _act(self, observations: Array, masks: Array) -> Array:
        require_turn(masks)
        self._stream += 1
        draws = np.random.RandomState(self._stream.view(np.uint32))
        evaluator = mcts.RandomRolloutEvaluator(1, draws)
        bot = ismcts.ISMCTSBot(self._game, evaluator, 2.0, self._simulations, random_state=draws)
        bot.set_resampler(lambda state, player: state.resample_from_infostate(player, draws.rand))
        return np.array([bot.step(self._game.state_from(seen, 0)) for seen in observations])


def _register(name: str) -> None:
    # A class for each game, reachable by name, is what OpenSpiel can construct and pickle.
    game = type(f"Spiel_{name}", (SpielGame,), {"name": name, "__module__": __name__})
    globals()[game.__name__] = game
    pyspiel.register_game(_game_type(name), game)


for _name in GAMES:
    _register(_name)
ADAPTERS.append(_register)
