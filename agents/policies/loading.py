"""`load`: from whatever names an agent, to a policy for an env."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from jb_agents.learners.stored import agent_of, needs_of
from jb_agents.networks.inputs import sees_pixels
from jb_agents.networks.needs import HOW_TO_ALLOW, Needs, mismatch, setups_of
from jb_agents.networks.network import Network, load_network
from jb_agents.networks.sb3_model import SavedModel, read_model
from jb_agents.policies.network_policy import NetworkPolicy
from jb_agents.policies.policy import Policy
from jb_agents.policies.probe import difference_from_probe
from jb_agents.policies.sb3_policy import RecurrentSB3Policy, SB3Policy
from jb_agents.policies.scripted import ExpertPolicy, RandomPolicy
from jb_agents.policies.user_policy import UserAgent, UserPolicy
from jb_agents.runs.run import RUN_FILE, Run
from jb_env.core.playing.batch import Batch, EngineBatch, batch_of
from jb_env.core.settings import check_settings
from jb_env.core.view import EnvView, view_of, views_of
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import ENTRIES
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.files import PathLike
from jb_env.util.importing import import_object, names_object

WEIGHTS = Path(__file__).parents[1] / "weights"
BUILT_IN_AGENTS = ("ppo", "expert", "random")
# All that a user may pass as an agent.
AgentLike: TypeAlias = PathLike | Callable[..., Any]
# An agent that is bound to no env and needs no file, so it can travel to another machine.
Agent: TypeAlias = str | Network | SavedModel | UserAgent
_Trained: TypeAlias = Network | SavedModel | UserAgent


def load(agent: AgentLike, env: Any, seed: int = 0, *, allow_mismatch: bool = False) -> Policy:
    """Bind an agent to an env.

    Args:
        agent: "ppo" (the shipped policy for the env's grid or pixels), "expert" or "random"; the
            path of a run folder, of a policy's .npz or of an SB3 .zip; or a function or a class of
            your own, which you may also name as "file.py:name" or "module:name". Naming a .zip
            runs the code in it, which naming a run folder never does.
        env: The single, vector or SB3 env that it will play in.
        seed: Fixes the choices of "random", and those made with `deterministic=False`.
        allow_mismatch: Whether a trained agent may play under other conditions than it trained
            in, such as another `frame_skip`. Every tool then accepts the policy in such an env.

    Returns:
        A policy, which gives the actions for the env's observations.

    Example:
        >>> env = jb_env.make("JB-Ice-v0")
        >>> policy = jb_agents.load("ppo", env)
        >>> action = policy(env.reset(seed=0)[0])
    """
    with mismatch(allow_mismatch):
        return bind(read_agent(agent, env), env, seed)


def policy_for(agent: AgentLike, batch: Batch, seed: int = 0) -> Policy:
    """For `evaluate` and `record`, which also take a policy that is bound already."""
    if isinstance(agent, Policy):
        if not agent.reads_env or _is_same(agent.batch, batch):
            for view in setups_of(batch):
                agent.needs.check(view, joins_parts=agent.is_network)
            return agent
        return bind(agent.agent, batch, agent.seed)
    if callable(agent):
        return bind(UserAgent.of(agent, follows_env=True), batch, seed)
    return bind(read_agent(agent, batch.env), batch, seed)


def _is_same(one: Batch, other: Batch) -> bool:
    if not one.views:  # It is told of new episodes by the batch that it was bound to.
        return one is other
    return (one.is_single, len(one.views)) == (other.is_single, len(other.views)) and all(
        map(EnvView.shares_envs_with, one.views, other.views)
    )


def read_agent(agent: AgentLike | Agent, env: Any) -> Agent:
    found = _read(agent, env)
    return found if isinstance(found, str) else found._replace(needs=found.needs.as_asked())


def _read(agent: AgentLike | Agent, env: Any) -> Agent:
    if isinstance(agent, Network | SavedModel | UserAgent):
        return agent
    if isinstance(agent, Policy):
        return _read(agent.agent, env)
    if callable(agent):
        return UserAgent.of(agent)
    if not isinstance(agent, str | os.PathLike):
        raise _unknown(agent)
    if agent == "ppo":
        view = view_of(env)
        return (
            _shipped_for_pixels(view) if sees_pixels(view) else load_network(_shipped_weights(view))
        )
    if agent in BUILT_IN_AGENTS:
        return str(agent)
    if run := run_of(agent):
        return _read_run(run, env)
    if stored := read_file(Path(agent)):
        return stored
    if not names_object(str(agent)):
        raise _unknown(str(agent))
    if not callable(found := import_object(str(agent))):
        raise UserError(f"{agent} is {brief(found)}; an agent must be a function or a class")
    return _read(found, env)


def read_file(path: Path) -> _Trained | None:
    """A .npz or a .zip. What it does not know of its needs, the run around it may."""
    if path.suffix.lower() not in (".npz", ".zip"):
        return None
    stored = load_network(path) if path.suffix.lower() == ".npz" else read_model(path)
    with contextlib.suppress(FormatError):  # The file outlasts a run that is damaged.
        if run := run_behind(path):
            return _needing(stored, needs_of(run))
    return stored


def _read_run(run: Run, env: Any) -> Agent:
    if isinstance(found := _read(agent_of(run), env), str):
        return found
    agent = _needing(found, needs_of(run))
    if not agent.needs.as_asked().allows_mismatch:
        binder = functools.partial(bind, agent, seed=0)
        if difference := difference_from_probe(run, run.agent_steps, binder):
            raise UserError(f"{difference}. {HOW_TO_ALLOW}")
    return agent


def _needing(agent: _Trained, needs: Needs) -> _Trained:
    return agent.needing(needs) if isinstance(agent, Network) else agent._replace(needs=needs)


def name_of(agent: AgentLike) -> str:
    """A short name for tables and titles."""
    if isinstance(agent, Policy):
        inner = agent.agent
        if isinstance(inner, UserAgent):
            return inner.name
        return inner if isinstance(inner, str) else "policy"
    if callable(agent):
        return UserAgent(agent).name
    text = str(agent)
    return text.rpartition(":")[2] if names_object(text) else Path(text).name or text


def run_of(agent: object) -> Run | None:
    if not isinstance(agent, str | os.PathLike) or agent in BUILT_IN_AGENTS:
        return None
    # Path.is_dir raises on names that are too long.
    return Run.open(agent) if os.path.isdir(agent) else None  # noqa: PTH112


def run_behind(agent: AgentLike) -> Run | None:
    """The run that an agent is, or whose policy or checkpoint it is."""
    if not isinstance(agent, str | os.PathLike) or not os.path.exists(agent):  # noqa: PTH110
        return None
    path = Path(agent)
    folder = path if path.is_dir() else path.parents[path.parent.name == "checkpoints"]
    return Run.open(folder) if (folder / RUN_FILE).exists() else None


def _unknown(agent: object) -> UserError:
    return UserError(
        f'unknown agent {brief(agent)}; give "ppo", "expert", "random", a run folder, a .npz or '
        f"SB3 .zip file, or a function or class of your own, such as mine.py:Mine"
    )


def bind(agent: Agent, env: Any, seed: int) -> Policy:
    batch = batch_of(env)
    # Only a rollout can tell a policy about envs in other processes, and only a user's own.
    if not batch.views and not (isinstance(agent, UserAgent) and batch is env):
        views_of(batch.env)
    needs = Needs() if isinstance(agent, str) else agent.needs
    for view in setups_of(batch) if needs.game else ():
        needs.check(view, joins_parts=isinstance(agent, Network))
    policy: Policy
    if isinstance(agent, UserAgent):
        policy = UserPolicy(batch, seed, agent)
    elif isinstance(agent, Network):
        policy = NetworkPolicy(batch, seed, agent)
    elif isinstance(agent, SavedModel):
        kind = RecurrentSB3Policy if agent.algorithm == "RecurrentPPO" else SB3Policy
        policy = kind(batch, seed, agent)
    else:
        policy = (ExpertPolicy if agent == "expert" else RandomPolicy)(batch, seed)
    policy.agent, policy.needs = agent, needs
    return policy


def own_batch(agent: Agent, envs: Any) -> Batch:
    """The quickest batch for an agent, in a vector env that nothing else uses or wraps.

    Our own agents keep no observation, so only the envs that are still playing need to step.
    """
    return EngineBatch.inside(envs) if isinstance(agent, Network | str) else batch_of(envs)


def _shipped_weights(view: EnvView) -> Path:
    """The id's own policy, or its base's. On a user's level, the game's generalist, if any."""
    entry = view.entry
    own = [each for each in (entry, entry.root) if _weights_of(each.env_id).is_file()]
    if own and (entry.generated or view.pool == check_settings(own[0], {}).game.levels):
        return _weights_of(own[0].env_id)
    shipped = [each for each in ENTRIES.values() if _weights_of(each.env_id).is_file()]
    if not (alike := [each for each in shipped if each.game.name == entry.game.name]):
        entry.game.refuse("shipped policy", "train one, or choose another agent")
    return _weights_of(max(alike, key=lambda each: each.generated).env_id)


def _shipped_for_pixels(view: EnvView) -> Network:
    """The id's own pixel policy, or its base's. None is a generalist, so the level must fit too."""
    paths = sorted((WEIGHTS / "pixels").glob("*.npz"))
    shipped = {path.stem: load_network(path) for path in paths}
    own, names = Needs.of(view.entry, view.options).options, (*OBSERVATION_NAMES, "camera")
    for entry in (view.entry, view.entry.root):
        network = shipped.get(entry.env_id)
        has_its_levels = network and view.pool == check_settings(entry, {}).game.levels
        if network and has_its_levels and all(network.options[k] == own[k] for k in names):
            return network
    offers = [f"{env_id} with {each.needs.describe(names)}" for env_id, each in shipped.items()]
    raise UserError(
        f"no shipped policy plays {view.entry.env_id} from these pixels. There is one for the "
        f"default levels of {', and of '.join(offers)}. Otherwise leave out obs_type to use the "
        f"grid, or train a policy"
    )


def _weights_of(env_id: str) -> Path:
    return WEIGHTS / f"{env_id}.npz"
