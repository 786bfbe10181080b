"""Playing a record again, and telling its story."""

from collections.abc import Iterator
from typing import NamedTuple

from cardenvs.core.errors import InputError
from cardenvs.core.records import snapshot
from cardenvs.core.scene import Beat
from cardenvs.envs.aec import CardEnv
from cardenvs.records import Opinion, Record
from cardenvs.specs import Spec


class Moment(NamedTuple):
    beat: Beat
    mover: int | None = None
    """Whose move this beat tells, if it tells one."""
    opinion: Opinion | None = None


def replay(record: Record) -> Iterator[tuple[CardEnv, int]]:
    """Give the game and its next action at each step. The caller makes the move."""
    env = CardEnv(Spec(record.game, record.options))
    env.reset(seed=0, options=record.model_dump(exclude={"deal"}))
    for step, action in enumerate(record.actions, 1):
        if env.deals > len(record.decks):
            raise InputError(
                f"step {step} of the record is wrong: there is no deck for hand {env.deals}"
            )
        if all(env.terminations.values()):
            raise InputError(f"step {step} of the record is wrong: the game is already over")
        try:
            env.check_action(action)
        except InputError as error:
            raise InputError(f"step {step} of the record is wrong: {error}") from None
        yield env, action


def told_step(env: CardEnv, action: int) -> list[Beat]:
    """Make a move, and tell it, with all that follows up to the next decision."""
    game, before, deals = env.spec.game, snapshot(env.table), env.deals
    env.step(action)
    if env.table.hands_played == before.hands_played:
        return game.tell_move(before, action, env.table)
    beats = game.tell_move(before, action, env.finished_hand)
    return [*beats, game.tell_deal(env.table)] if env.deals > deals else beats


def story(record: Record) -> list[Moment]:
    if not record.actions:
        raise InputError("the record has no actions to show")
    moments = []
    for step, (env, action) in enumerate(replay(record), 1):
        if step == 1:
            moments.append(Moment(env.spec.game.tell_deal(env.table)))
        mover = int(env.table.seat)
        move, *sequel = told_step(env, action)
        moments += [Moment(move, mover, record.opinions.get(str(step))), *map(Moment, sequel)]
    # A record that stops between hands says nothing of the next deal.
    return moments[:-1] if env.deals > len(record.decks) else moments
