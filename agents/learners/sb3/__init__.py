"""Stable-Baselines3's PPO, MaskablePPO and DQN."""
