"""The bare PettingZoo loop: a game of ThreeFour War between random players."""

import cardenvs

env = cardenvs.make("threefour_war", num_players=3, render_mode="human")
env.reset(seed=7)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} is paid {reward:+.2f}")
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(observation["action_mask"]))
