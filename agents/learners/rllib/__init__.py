"""RLlib's PPO."""
