"""Agents for jb_env: load, train, evaluate and record them. Only training needs torch."""

from jb_agents.evaluation import evaluate, record
from jb_agents.policies import load
from jb_agents.training.launch import train

__all__ = ["evaluate", "load", "record", "train"]
