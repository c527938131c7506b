"""Agents for jb_env: load, train and evaluate them. Only training needs torch."""

from jb_agents.evaluation import evaluate
from jb_agents.policies import load
from jb_agents.run import train

__all__ = ["evaluate", "load", "train"]
