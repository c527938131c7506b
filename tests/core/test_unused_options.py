"""An option without an effect is refused, but what was stored with one still opens."""

import json

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.games.minesweeper.level import Level
from jb_env.sb3 import make_vec_env

MINES = "JB-Minesweeper-v0"
BOARD = {"level": Level("*...\n....\n...*\n").to_json()}
every_case = pytest.mark.parametrize(
    ("env_id", "options", "unused"),
    [
        ("JB-Ice-v0", {"obs_type": "pixels", "max_episode_steps": 5}, {"landing_hint": False}),
        (MINES, BOARD, {"preset": "beginner"}),
        (MINES, BOARD, {"first_click": "zero"}),
        (MINES, {"rows": 4, "columns": 4, "mines": 2}, {"preset": "beginner"}),
    ],
)


@every_case
@pytest.mark.parametrize(
    "make", [jb_env.make, jb_env.make_vec, gymnasium.make, gymnasium.make_vec, make_vec_env]
)
def test_it_is_refused(make, env_id, options, unused):
    with pytest.raises(ValueError, match=f"^{next(iter(unused))} .*leave it out"):
        make(env_id, **options, **unused)


@every_case
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec, make_vec_env])
def test_a_stored_spec_opens(make, env_id, options, unused):
    spec = EnvSpec.from_json(jb_env.make(env_id, **options).spec.to_json())
    spec.kwargs |= unused
    make(spec).reset()


@every_case
def test_a_stored_replay_plays(env_id, options, unused, tmp_path):
    replay = jb_agents.record("random", jb_env.make(env_id, **options))
    replay.options |= unused
    replay.save(tmp_path / "old.replay")
    env = jb_env.load_replay(tmp_path / "old.replay").make_env(**options)
    env.reset(seed=replay.seed)
    assert any([env.step(action) for action in replay.actions][-1][2:4])


def test_a_variants_default_gives_way():
    assert jb_env.make("JB-GauntletMines-v0", **BOARD).action_space.n == 12


def test_a_run_on_a_preset_is_scored_on_a_fixed_board(tmp_path, capsys):
    run = jb_agents.train(
        MINES,
        64,
        preset="beginner",
        first_click="zero",
        folder=tmp_path / "run",
        progress=False,
        settings={"n_envs": 4},
    )
    (board := tmp_path / "board.txt").write_text("*...\n....\n...*\n")
    assert main(["evaluate", str(run), "--level", str(board), "--episodes", "2", "--json"]) == 0
    assert "success" in json.loads(capsys.readouterr().out)
