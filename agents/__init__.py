"""Agents for jb_env: load, train, evaluate and record them. Only SB3 and RLlib need torch."""

from jb_agents.api.exporting import export
from jb_agents.api.sharing import share
from jb_agents.api.training import train
from jb_agents.api.watching import watch
from jb_agents.comparison.comparing import compare
from jb_agents.comparison.result import Comparison
from jb_agents.curricula.level_replay import LevelReplay
from jb_agents.evaluation import Evaluation, evaluate, record
from jb_agents.gauntlet.protocol import run_gauntlet
from jb_agents.learner import Learner
from jb_agents.policies.loading import load
from jb_agents.policies.policy import Policy
from jb_agents.studies.results import Study
from jb_agents.studies.study import study

__all__ = [
    "Comparison",
    "Evaluation",
    "Learner",
    "LevelReplay",
    "Policy",
    "Study",
    "compare",
    "evaluate",
    "export",
    "load",
    "record",
    "run_gauntlet",
    "share",
    "study",
    "train",
    "watch",
]
