"""The scripts that fit the heuristics' weights and the value baselines' constants."""

import inspect

import numpy as np
import pytest

from cardenvs.agents.california_jack import baseline
from cardenvs.agents.california_jack import fit_baseline as jack_baseline
from cardenvs.agents.california_jack import fit_heuristic as jack_heuristic
from cardenvs.agents.fitting import scripts
from cardenvs.agents.fitting.baselines import fit, reward_errors
from cardenvs.agents.fitting.heuristics import Trial, fit_weights
from cardenvs.agents.kit import kit
from cardenvs.agents.seven_up import fit_baseline as seven_baseline
from cardenvs.agents.seven_up import fit_heuristic as seven_heuristic
from cardenvs.agents.seven_up import weights as seven_weights
from cardenvs.agents.threefour_war import fit_baseline as war_baseline
from cardenvs.agents.threefour_war import fit_heuristic as war_heuristic
from tests.helpers import CJ, SEVEN, WAR, python


@pytest.mark.parametrize(("script", "games"), [(jack_heuristic, 200), (war_heuristic, 100)])
def test_evolution_beats_the_first_guess(script, games):
    start, trial = script.FIRST_GUESS, script.TRIALS[0]
    fitted = fit_weights([trial], start, 15, games, np.random.default_rng(0))
    rewards = trial.rewards(fitted, start, 10_000, seed=0)
    assert rewards.mean() > 5 * rewards.std() / 100


@pytest.mark.slow
def test_seven_ups_scripts_come_near_the_shipped_numbers():
    rng, shipped = np.random.default_rng(0), kit(SEVEN).value.CONSTANTS
    fitted = fit(seven_baseline.positions(3000, rng), seven_baseline.FIRST_GUESS)
    held_out, flat = seven_baseline.positions(3000, rng), shipped._replace(steepness=(0.5,) * 3)
    errors = [np.square(reward_errors(held_out, c)).mean() for c in (fitted, shipped, flat)]
    assert errors[0] < 1.01 * errors[1] < 0.95 * errors[2]
    trial = Trial(SEVEN, seven_heuristic.TABLES["alone"][2])
    weights = fit_weights([trial], seven_heuristic.ROUGH, 15, 100, rng)
    rewards = trial.rewards(weights, seven_heuristic.ROUGH, 10_000, seed=0)
    assert rewards.mean() > 3 * rewards.std() / 100


def test_least_squares_comes_near_the_shipped_prices():
    rng, shipped = np.random.default_rng(0), kit(CJ).value.CONSTANTS
    fitted = fit(jack_baseline.positions(10_000, rng), jack_baseline.FIRST_GUESS)
    zeros = scripts.in_form_of(shipped, 0 * scripts.flattened(shipped))
    held_out = jack_baseline.positions(10_000, rng)
    errors = [np.square(reward_errors(held_out, c)).mean() for c in (fitted, shipped, zeros)]
    assert errors[0] < 1.02 * errors[1] < 0.7 * errors[2]


def test_maximum_likelihood_mends_a_poor_start():
    rng, shipped = np.random.default_rng(0), kit(WAR).value.CONSTANTS
    poor = shipped._replace(power=4.0, pot_discount=0.1)
    roots = war_baseline.root_log_losses
    fitted = fit(war_baseline.positions(5000, rng), poor._asdict(), roots)
    held_out = war_baseline.positions(5000, rng)
    losses = [np.square(roots(held_out, c)).mean() for c in (fitted, shipped, poor)]
    assert losses[0] < losses[1] + 0.001 < 0.95 * losses[2]


@pytest.mark.parametrize(
    ("script", "module", "name", "more"),
    [
        ("fit_baseline", baseline, "CONSTANTS", []),
        ("fit_heuristic", kit(CJ).rules["heuristic"], "WEIGHTS", ["--generations", 10]),
    ],
)
def test_the_output_can_be_pasted(script, module, name, more):
    output = python("-m", f"cardenvs.agents.{CJ}.{script}", "--games", 20, *more).stdout
    shipped, pasted = getattr(module, name), dict(vars(module))
    exec(output, pasted)
    assert pasted[name] != shipped
    assert scripts.flattened(pasted[name]).shape == scripts.flattened(shipped).shape


def test_seven_ups_weights_are_printed_as_its_file_has_them():
    lines = [line.split("  #")[0] for line in inspect.getsource(seven_weights).splitlines()]
    declared = [line for line in lines if ": Annotated[" in line]
    assert seven_heuristic.declarations(seven_weights.WEIGHTS) == declared


def test_no_script_takes_an_evaluation_seed():
    done = python("-m", f"cardenvs.agents.{WAR}.fit_baseline", "--seed", 10**12 + 1, check=False)
    assert done.stderr.startswith("error: --seed must be a whole number from 0 to 4,294,967,295")
