"""The fast learner: PPO with Muon, on NumPy and Numba.

Read `ppo.py` first, then `loss.py`, `architecture.py` and `optimizer.py`. The layers are in
`jb_agents.networks.layers`, and `learner.py` ties it all to a run.
"""
