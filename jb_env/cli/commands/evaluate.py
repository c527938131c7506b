"""jb-env evaluate."""

import textwrap
from typing import Annotated

import typer

from jb_env.cli.flags import (
    AddressFlag,
    AgentFlag,
    JsonFlag,
    LevelFlag,
    OptionFlags,
    RayFlag,
    TargetArgument,
)
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import as_trained, resolve_target

_LEGEND = (
    "return is the sum of an episode's rewards, and success is the fraction of episodes won. {} "
    "steps is the episode's length, and the rows below it are from its last info. The confidence "
    "intervals are over episodes, so they describe this one agent. To judge a training method, use "
    "jb-env compare."
)


def evaluate(
    target: TargetArgument,
    agent: AgentFlag = None,
    episodes: Annotated[int, typer.Option(min=1, help="How many episodes to play.")] = 100,
    level: LevelFlag = None,
    options: OptionFlags = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Score an agent on the fixed test seeds, with 95% confidence intervals.

    Example: jb-env evaluate JB-Sky-v0 --agent expert
    """
    from jb_agents.evaluation import describe_conditions, success_note, sweep_evaluation

    env_id, env_options, agent = as_trained(resolve_target(target, level, options, agent), options)
    result = sweep_evaluation(env_id, env_options, agent, episodes, ray=address or ray)
    if as_json:
        print_json({"agent": agent, **result.to_json()})
        return
    print(f"{agent} on {describe_conditions(result.conditions)}, {episodes} episodes")
    print_table(
        ["", "mean", "95% interval"],
        [(k, f"{v.mean:.2f}", f"{v.low:.2f} to {v.high:.2f}") for k, v in result.metrics.items()],
    )
    legend = _LEGEND.format(success_note(env_id, env_options))
    print("", *textwrap.wrap(" ".join(legend.split()), 96), sep="\n")
