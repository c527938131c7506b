"""An agent plays under the conditions that it needs, or not at all."""

import contextlib
import functools
import json
import shutil
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from formats import FORMATS
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from kit import TESTS
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents.policies.loading import WEIGHTS, bind, read_agent
from jb_agents.policies.observing import options_for
from jb_agents.runs.run import Run
from jb_agents.training.launch import training
from jb_env.cli import main
from jb_env.games.jumpyball import generate_level
from jb_env.games.jumpyball.game import JumpyBall
from jb_env.util.importing import import_source

ID, SHORT = "JB-Ice-v0", {"max_episode_steps": 12}
TINY = {"n_envs": 2, "n_steps": 8}
pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(env_id=ID, steps=32, settings=TINY, **arguments):
    return jb_agents.train(env_id, steps, settings=settings, progress=False, **SHORT | arguments)


def scored(capsys, *words):
    assert main([*map(str, words), "--episodes", "2", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


class Linear(jb_agents.Learner):
    """Its weights are random, and it centres its inputs."""

    defaults, suffix = {"n_steps": 8}, ".npy"

    def __init__(self, envs, settings, seed):
        super().__init__(envs, settings, seed)
        self.rng, self.mean = np.random.default_rng(seed), 0
        shape = self.flat(envs.reset(seed=seed)[0]).shape[1], envs.single_action_space.n
        self.weights = self.rng.normal(size=shape)

    def flat(self, obs):
        parts = obs.values() if isinstance(obs, dict) else [obs]
        return np.hstack([each.reshape(len(each), -1) for each in parts])

    def learn(self, steps, total):
        for _ in range(self.settings["n_steps"]):
            obs = self.envs.step(self.rng.integers(6, size=self.envs.num_envs))[0]
        self.mean = self.flat(obs).mean(axis=0)

    def agent(self):
        return lambda obs: ((self.flat(obs) - self.mean) @ self.weights).argmax(axis=1)

    def save(self, path):
        np.save(path, np.column_stack([self.weights, np.zeros(len(self.weights)) + self.mean]))

    def restore(self, path):
        self.weights, self.mean = np.load(path)[:, :-1], np.load(path)[:, -1]


class Forgetful(Linear):
    def restore(self, path):
        self.weights = np.load(path)[:, :-1]


class Inverts(gymnasium.vector.VectorWrapper):
    def step(self, actions):
        obs, *rest = self.env.step(actions)
        for part in obs.values() if isinstance(obs, dict) else [obs]:
            part[:] = 1 - part
        return obs, *rest


class SwapsActions(gymnasium.vector.VectorActionWrapper):
    def actions(self, actions):
        return actions ^ 1


class Repeats(gymnasium.vector.VectorWrapper):
    def step(self, actions):
        self.env.step(actions)
        return self.env.step(actions)


class GoesBack(gymnasium.vector.VectorWrapper):
    def reset(self, *, seed=None, options=None):
        info = self.env.reset(seed=seed, options=options)[1]
        self.env.step(np.full(self.num_envs, 3))
        return self.unwrapped.set_state(self.unwrapped.get_state()), info


SCALES = functools.partial(gymnasium.wrappers.vector.TransformReward, func=lambda r: 2 * r)
UNFIT = [Inverts, SwapsActions, Repeats]
OBSERVATIONS = [
    {},
    {"frame_stack": 2},
    {"landing_hint": False},
    {"obs_type": "grid_dict"},
    {"obs_type": "pixels", "screen_size": 36, "grayscale": True},
    {"obs_type": "pixels", "screen_size": 36, "grayscale": True, "camera": "above"},
]
OPTIONS = st.builds(
    dict.__or__,
    st.sampled_from(OBSERVATIONS),
    st.sampled_from([{}, {}, {"frame_skip": 2}, {"visible_every": 3}]),
)
OF_SB3 = TINY | {"batch_size": 16, "policy": {"net_arch": [8]}}
LEARNERS = {
    "fast": ("fast", TINY | {"net_arch": [8, 8]}),
    "memory": ("fast", TINY | {"net_arch": [8, 8], "memory": 4}),
    "sb3": ("sb3", OF_SB3),
    "dqn": ("dqn", {"n_envs": 2, "n_steps": 1, "buffer_size": 64, "learning_starts": 8}),
    "own": (Linear, TINY),
    "forgetful": (Forgetful, TINY),
}


def actions_of(agent, options):
    """On states that do not depend on the agent."""
    envs, rng = jb_env.make_vec(ID, 4, **SHORT | options), np.random.default_rng(0)
    policy, obs, chosen = bind(read_agent(agent, envs), envs, 0), envs.reset(seed=0)[0], []
    for _ in range(20):
        chosen.append(policy(obs).tolist())
        obs = envs.step(rng.integers(12, size=4))[0]
    return chosen


@settings(max_examples=12, phases=[Phase.explicit, Phase.generate])
@given(
    st.sampled_from(list(LEARNERS)),
    OPTIONS,
    OPTIONS,
    st.lists(st.sampled_from([SCALES, GoesBack] * 2 + UNFIT), max_size=2, unique=True),
)
@example("sb3", OBSERVATIONS[3], {}, [SCALES])
@example("dqn", OBSERVATIONS[5], OBSERVATIONS[4], [])
@example("forgetful", {}, {}, [])
@example("own", OBSERVATIONS[2], {}, [GoesBack])
@pytest.mark.slow
def test_a_reloaded_agent_acts_as_the_trained_one_or_is_refused(name, options, others, wrappers):
    learner, hyperparameters = LEARNERS[name]
    if name in ("sb3", "dqn"):
        pytest.importorskip("stable_baselines3")
    folder = Path(tempfile.mkdtemp(dir="."))
    start = functools.partial(training, ID, 32, SHORT | options, folder=folder, learner=learner)
    if set(wrappers) & set(UNFIT):
        with pytest.raises(ValueError, match="scored and watched without it"):
            start(settings=hyperparameters, wrappers=wrappers).__enter__()
        assert not list(folder.iterdir())
        return
    with start(settings=hyperparameters, wrappers=wrappers) as trainer:
        trainer.train(progress=False)
        trainer.run.progress["best"] = trainer.runner.steps  # Only the last is still in memory.
        trainer.save()
        trained = actions_of(trainer.runner.agent(), options)
    if name == "forgetful":
        with pytest.raises(ValueError, match="its save and restore leave out something"):
            actions_of(folder, options)
        return
    agents = [folder]
    if (folder / "policy.npz").exists():
        agents.append(shutil.copy(folder / "policy.npz", "alone.npz"))
    for agent in agents:
        assert actions_of(agent, options_for(agent, ID, {})) == trained
        try:
            assert actions_of(agent, others) == trained
        except ValueError:
            assert others != options
        else:
            differing = options.items() ^ others.items()
            assert differing <= {("obs_type", "grid_dict")}


def test_a_wrapper_that_changes_observations_late_is_refused_then():
    class Late(gymnasium.vector.VectorObservationWrapper):
        calls = 0

        def observations(self, observations):
            self.calls += 1
            return observations * (self.calls < 40)

    with pytest.raises(ValueError, match="Late changes the observations"):
        train(steps=400, wrappers=[Late])


@pytest.mark.parametrize(
    "option", [{"landing_hint": False}, {"frame_skip": 8}, {"visible_every": 2}]
)
def test_an_env_that_differs_is_refused_unless_the_user_asks(option):
    env, name = jb_env.make(ID, **SHORT, **option), next(iter(option))
    bound = jb_agents.load("ppo", jb_env.make(ID))
    for agent in ("ppo", WEIGHTS / f"{ID}.npz", bound):
        with pytest.raises(ValueError, match=f"trained with {name}=.*allow_mismatch=True"):
            jb_agents.evaluate(agent, env, 1)
    asked = jb_agents.load("ppo", env, allow_mismatch=True)
    assert jb_agents.evaluate(asked, env, 1).conditions["options"] == option | SHORT
    with pytest.raises(ValueError, match="other observations"):
        jb_agents.load("ppo", jb_env.make(ID, frame_stack=2), allow_mismatch=True)


def test_so_is_one_in_another_process():
    run = train(learner=Bandit)
    envs = jb_env.make_vec(ID, 1, vectorization_mode="async", frame_skip=2, **SHORT)
    with contextlib.closing(envs), pytest.raises(ValueError, match="trained with frame_skip=4"):
        jb_agents.evaluate(run, envs, 1)


def test_a_runs_options_give_way_where_the_users_leave_them_no_effect(capsys):
    generate_level(0, rows=80).save("mine.bmp")
    found = scored(capsys, "evaluate", train("JB-Random-v0", rows=90), "--level", "mine.bmp")
    assert found["options"] == SHORT | {"level": ["mine"]}


def test_an_old_run_keeps_its_step_limit_under_another_frame_skip():
    run = shutil.copytree(FORMATS / "0.3.0/runs/fast", Path("run"))
    document = json.loads((run / "run.json").read_text()) | {"options": {"frame_skip": 2}}
    (run / "run.json").write_text(json.dumps(document))
    assert Run.open(run).options == {"frame_skip": 2, "max_episode_steps": 4000}


def test_every_shipped_policy_knows_its_options():
    for path in WEIGHTS.rglob("JB-*.npz"):
        policy = jb_agents.load(path, jb_env.make(path.stem, **options_for(path, path.stem, {})))
        assert "Mines" in path.stem or policy.needs.options["frame_skip"] == 4


def test_tools_use_the_options_that_an_agent_needs(capsys):
    own = {"landing_hint": False, "frame_skip": 2}
    run = train(**own)
    alone = shutil.copy(run / "policy.npz", "alone.npz")
    for words in ([run], [ID, "--agent", run], [ID, "--agent", alone]):
        found = scored(capsys, "evaluate", *words, "-Omax_episode_steps=12")
        assert found["options"] == own | SHORT
    assert scored(capsys, "evaluate", run, "--agent", "ppo")["options"] == SHORT
    quick = {"effort": 0.01, "episodes": 1, "progress": False, "options": SHORT}
    studied = jb_agents.study(generate_level(0, rows=80), {"a": alone}, **quick)
    assert own.items() <= studied.conditions["agents"]["a"]["options"].items()
    for words in ([run, "-Oframe_skip=4"], ["JB-GauntletMemory-v0", "--agent", alone]):
        assert main(["evaluate", *map(str, words)]) == 2
        assert "jb-env --allow-mismatch" in capsys.readouterr().err
        found = scored(capsys, "--allow-mismatch", "evaluate", *words, "-Omax_episode_steps=3")
        assert found["options"]["landing_hint"] is False


def test_an_old_policy_gets_its_needs_from_its_run():
    run = shutil.copytree(FORMATS / "0.3.0/runs/fast", Path("run"))
    for agent in (run, run / "policy.npz"):
        with pytest.raises(ValueError, match="trained with frame_skip=4"):
            jb_agents.load(agent, jb_env.make(ID, frame_skip=2))


@pytest.mark.parametrize(
    ("env_id", "learner", "shaping"),
    [
        (ID, "fast", {"frame_stack": 4}),
        (ID, "fast", {"frame_skip": 2}),
        (ID, "fast", {"landing_hint": False}),
        ("JB-Minesweeper-v0", Linear, {"preset": "beginner"}),
    ],
)
def test_a_shaping_that_the_agent_could_not_do_without_is_refused_at_once(env_id, learner, shaping):
    with pytest.raises(ValueError, match="env option"):
        train(env_id, learner=learner, settings=TINY | {"shaping": shaping})
    assert not list(Path().iterdir())


def edited(path, old, new):
    """Change a file, and import it as a new process would."""
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))
    del sys.modules[Path(path).stem]
    import_source(path)


def test_an_edit_of_a_learner_gives_the_same_score_or_a_refusal(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = (TESTS / "tiny_learner.py").read_text().replace("Bandit", "Edited")
    Path("mine.py").write_text(source)
    run, env = train(learner="mine.py:Edited"), jb_env.make(ID, **SHORT)
    before, code = jb_agents.evaluate(run, env, 2), Run.open(run).code
    edited(
        "mine.py", "    def agent(self):\n", '    def agent(self):  # greedy\n        """It."""\n'
    )
    assert Run.open(train(learner="mine.py:Edited")).code == code
    edited("mine.py", "self.totals.max()", "self.totals.min()")
    assert jb_agents.evaluate(run, env, 2) == before
    with pytest.warns(UserWarning, match="this has changed: Edited code"):
        train(steps=48, learner="mine.py:Edited", folder=run, resume=True)
    edited("mine.py", "argmax", "argmin")
    with pytest.raises(ValueError, match=r"no longer plays as it did.*Edited has changed"):
        jb_agents.evaluate(run, env, 2)
    with pytest.raises(ValueError, match="no longer plays as it did"):
        train(steps=64, learner="mine.py:Edited", folder=run, resume=True)
    jb_agents.load(run, env, allow_mismatch=True)


def test_an_agent_that_samples_is_not_taken_for_another():
    class Samples(Bandit):
        def agent(self):
            return lambda obs: self.rng.integers(6, size=len(obs))

    env = jb_env.make(ID, **SHORT)
    assert len(set(jb_agents.record(train(learner=Samples), env).actions)) > 1


@pytest.mark.slow
def test_a_users_game_keeps_its_defaults_in_a_run_and_a_change_to_it_is_noticed():
    jb_env.register("Mine-v0", base=ID, game=type("Mine", (JumpyBall,), {}), gravity=2)
    run = train("Mine-v0")
    before = jb_agents.record(run, jb_env.make("Mine-v0", **SHORT)).actions
    jb_env.register("Mine-v0", base=ID, game=type("Mine", (JumpyBall,), {}), gravity=1)
    assert jb_agents.record(run, jb_env.make("Mine-v0", **Run.open(run).options)).actions == before
    with pytest.warns(UserWarning, match="goes on with gravity=2"):
        train("Mine-v0", 48, resume=True)

    class Blind(JumpyBall):
        def __init__(self, options, levels):
            super().__init__({**options, "visible_every": 1000}, levels)

    jb_env.register("Mine-v0", base=ID, game=Blind)
    with pytest.raises(ValueError, match="your game has changed"):
        jb_agents.load(run, jb_env.make("Mine-v0"))


def test_a_run_says_that_it_keeps_an_option_which_its_variant_has_lost(recwarn):
    jb_env.register("Moon-v0", base=ID, gravity=0.4, lives=1)
    train("Moon-v0"), train("Moon-v0", 48, resume=True)
    assert not [each for each in recwarn if "goes on" in str(each.message)]
    jb_env.register("Moon-v0", base=ID, lives=1)
    with pytest.warns(UserWarning, match=r"goes on with gravity=0\.4, as it began"):
        train("Moon-v0", 64, resume=True)


def test_an_agent_with_reset_is_refused_also_as_a_method():
    class Counts:
        steps = 0

        def reset(self):
            self.steps = 0

        def __call__(self, obs):
            self.steps += 1
            return np.where(np.ones(len(obs)) * self.steps < 5, 3, 9)

    envs = jb_env.make_vec(ID, 2, **SHORT)
    for agent in (Counts(), Counts().__call__, functools.partial(Counts().__call__)):
        with pytest.raises(ValueError, match=r"def start_episodes\(self, starting\):\n"):
            jb_agents.evaluate(agent, envs, 4)
    Counts.start_episodes = lambda self, starting: self.reset()
    one, other = (jb_agents.evaluate(each, envs, 4) for each in (Counts(), Counts().__call__))
    assert one == other


@pytest.mark.parametrize("name", ["ppo", "random"])
def test_a_run_in_a_folder_with_a_built_in_agents_name_is_scored_as_itself(name, capsys):
    run = train(folder=name)
    own = jb_agents.evaluate(run, jb_env.make(ID, **SHORT), 2).mean_return
    assert scored(capsys, "evaluate", name)["return"]["mean"] == own
