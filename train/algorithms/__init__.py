"""The learning algorithms, each a small extension of one from Stable-Baselines3."""
