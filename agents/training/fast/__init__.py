"""The fast learner: PPO with Muon, on NumPy and Numba.

Read `ppo.py` first, then `loss.py`, `mlp.py` and `optimizer.py`. `learner.py` ties it to a run.
"""
