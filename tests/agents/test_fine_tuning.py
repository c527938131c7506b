"""A new run can start from a trained agent, and counts the steps that it inherits."""

import json
import shutil

import numpy as np
import pytest
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents.gauntlet.conditions import conditions_on
from jb_agents.networks.network import load_network
from jb_agents.runs.run import Run
from jb_env.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")
TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16}


def train(folder, env_id="JB-Ice-v0", steps=32, settings=(), **rest):
    tiny = {} if rest.get("learner") is Bandit else TINY
    options = {"progress": False, "max_episode_steps": 3, "settings": tiny | dict(settings)}
    return jb_agents.train(env_id, steps, folder=folder, **options | rest)


def opinions(agent, env_id="JB-Ice-v0", **options):
    envs = jb_env.make_vec(env_id, 3, **options)
    envs.reset(seed=0)
    obs = [envs.step(np.array([3, 4, 5]))[0] for _ in range(12)][-1]
    policy = jb_agents.load(agent, envs)
    return policy.probabilities(obs)


@pytest.mark.parametrize(
    ("env_id", "options", "settings"),
    [
        ("JB-Ice-v0", {"frame_stack": 2}, {"net_arch": [6, 4], "memory": 4, "mirror": True}),
        ("JB-Ice-v0", {}, {"net_arch": [6], "mirror": False}),
        ("JB-Ice-v0", {"obs_type": "pixels", "screen_size": 32}, {"patches": [[8, 4]]}),
        ("JB-Minesweeper-v0", {}, {"net_arch": [4, 4]}),
    ],
)
def test_it_begins_as_its_source_plays(env_id, options, settings, tmp_path):
    source = train(tmp_path / "a", env_id, settings=settings, **options)
    run = Run.open(train(tmp_path / "b", env_id, start_from=source, seed=1))
    assert settings.items() <= run.recipe.settings.items()
    first, last = (opinions(run.checkpoint(n, ".policy.npz"), env_id, **options) for n in (0, 32))
    assert first == pytest.approx(opinions(source, env_id, **options), abs=1e-5)
    assert last != pytest.approx(first, abs=1e-5)


def test_the_command_starts_from_the_shipped_agent_and_can_be_repeated(tmp_path, capsys):
    words = (
        f"train JB-Sky-v0 --from ppo --steps 8 --set n_envs=4 -O max_episode_steps=3 -o {tmp_path}"
    )
    words += " --recipe fast/jumpyball"
    assert not main(words.split())
    assert "It starts from ppo, which trained for" in capsys.readouterr().err
    first = opinions(tmp_path / "checkpoints/0.policy.npz", "JB-Sky-v0")
    assert first == pytest.approx(opinions("ppo", "JB-Sky-v0"), rel=1e-3, abs=1e-4)
    assert not main([*words.split(), "--resume"])
    assert main([*words.replace("ppo", "other.npz").split(), "--resume"]) == 2
    assert "it started from ppo, not from other.npz" in capsys.readouterr().err


def test_steps_add_up_along_a_chain_and_a_comparison_counts_them(tmp_path):
    pytest.importorskip("scipy")
    first = train(tmp_path / "a")
    second = train(tmp_path / "b", "JB-Sky-v0", start_from=first, frame_skip=2)
    third = train(tmp_path / "c", start_from=second / "checkpoints/32.policy.npz", frame_skip=4)
    assert load_network(third / "checkpoints/32.policy.npz").steps == 96
    load_network(first / "policy.npz")._replace(steps=None).save(tmp_path / "old.npz")
    unknown = train(tmp_path / "d", start_from=tmp_path / "old.npz")
    with pytest.warns(UserWarning, match=r"they inherited \(a: 32; c: 96; d: unknown\)"):
        result = jb_agents.compare([first, third, unknown], episodes=1)
    assert [row["steps"] for row in result.rows] == [32, 96, None]
    assert "which trained for 64 steps" in " ".join(str(result).split())


def test_an_entry_starts_only_from_its_own_task_and_within_the_budget(tmp_path):
    def reasons(name, source):
        run = train(tmp_path / name, "JB-GauntletWild-v0", start_from=source)
        return " ".join(conditions_on("curriculum", "test", run, {})["reasons"])

    source = train(tmp_path / "source", "JB-GauntletWild-v0")
    assert not reasons("own", source)
    assert "not known to have trained on this task" in reasons("file", source / "policy.npz")
    assert "not known to have trained on this task" in reasons("chain", tmp_path / "file")
    assert "not known to have trained on this task" in reasons("other", train(tmp_path / "ice"))
    run = Run.open(source)
    run.progress |= {"steps": 10_000_000, "best": 0}
    run.save()
    assert "10,000,032 steps (10,000,000 of them inherited)" in reasons("long", source)


@pytest.mark.slow
def test_a_group_of_your_own_learner_needs_its_source_no_longer(tmp_path):
    source = train(tmp_path / "a", learner=Bandit)
    (source / "checkpoints/32.ckpt").write_text(totals := json.dumps([7.0] * 18))
    group = train(tmp_path / "b", learner=Bandit, start_from=source, seeds=1)
    shutil.rmtree(source)
    train(group, learner=Bandit, seeds=2, resume=True)
    assert [path.read_text() for path in group.glob("*/checkpoints/0.ckpt")] == [totals] * 2


def test_sb3_starts_from_its_own_run_and_trades_dense_networks(tmp_path):
    pytest.importorskip("stable_baselines3")
    fast = train(tmp_path / "a", settings={"net_arch": [6, 4]})
    first = train(tmp_path / "b", learner="sb3", start_from=fast)
    assert opinions(first / "checkpoints/0.zip") == pytest.approx(opinions(fast), abs=1e-5)
    second = train(tmp_path / "c", "JB-Sky-v0", learner="sb3", start_from=first)
    assert opinions(second / "checkpoints/0.zip") == pytest.approx(opinions(first / "model.zip"))
    back = train(tmp_path / "d", start_from=first) / "checkpoints/0.policy.npz"
    assert opinions(back) == pytest.approx(opinions(first / "model.zip"), abs=1e-5)
    with pytest.raises(ValueError, match="another network"):
        train(tmp_path / "e", learner="sb3", start_from=first / "model.zip")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"settings": {"net_arch": [8]}}, r"needs net_arch=\[6\], not \[8\]"),
        ({"settings": {"fast.mirror": True}}, "needs mirror=False"),
        ({"frame_stack": 2}, "other observations than this env"),
        ({"env_id": "JB-Megamania-v0"}, "plays jumpyball, not megamania"),
        ({"learner": Bandit}, "Bandit cannot read the weights of fast"),
        ({"start_from": "expert"}, "give a run folder, a policy's .npz file or"),
        ({"start_from": "missing.npz"}, "no such file"),
        ({"start_from": print}, "start_from must be a path"),
    ],
)
def test_what_does_not_fit_is_refused_and_leaves_no_folder(arguments, message, tmp_path):
    source = train(tmp_path / "a", settings={"net_arch": [6], "mirror": False})
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "b", **{"start_from": source} | arguments)
    assert not (tmp_path / "b").exists()
