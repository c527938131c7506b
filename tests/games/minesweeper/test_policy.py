import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, ID, start

import jb_env
from jb_agents.networks.board import board_logits, check_arrays


@pytest.fixture(scope="module")
def torch():
    pytest.importorskip("sb3_contrib")
    return pytest.importorskip("torch")


def make_policy(torch, envs, **shape):
    from jb_agents.board_policy import BoardPolicy

    game = envs.unwrapped._engine.game
    shape = {"board_shape": (game.rows, game.columns), **shape}
    torch.manual_seed(0)
    return BoardPolicy(
        envs.single_observation_space, envs.single_action_space, lambda _: 0, **shape
    )


def random_arrays(**changes):
    shapes = {"clue_weights": (4, 5, 3), "neighbour_weights": (3, 3, 3), "logit_weights": (3,)}
    rng = np.random.default_rng(0)
    return {name: rng.random(shape, np.float32) for name, shape in (shapes | changes).items()}


@pytest.mark.parametrize("options", [{"preset": "beginner"}, {"rows": 7, "flags": True}])
def test_numpy_picks_the_same_actions_as_torch(torch, options):
    envs = jb_env.make_vec(ID, 32, **options)
    policy = make_policy(torch, envs)
    policy.network.logit_weights.data *= 100
    arrays, game = policy.export_arrays(), envs.unwrapped._engine.game
    check_arrays(arrays)
    obs, info = envs.reset(seed=0)
    rng, alike = np.random.default_rng(0), []
    for _ in range(6):
        masks = info["action_mask"]
        logits = board_logits(arrays, obs, game.parts, masks.shape[1])
        assert (
            np.isfinite(logits) == masks & (np.arange(masks.shape[1]) < obs.shape[1] // 11)
        ).all()
        theirs = policy.predict(obs, deterministic=True, action_masks=masks)[0]
        # Cells with the same surroundings tie, and rounding may break the tie either way.
        assert logits[np.arange(32), theirs] == pytest.approx(logits.max(axis=1), abs=1e-4)
        alike += list(logits.argmax(axis=1) == theirs)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds = policy.get_distribution(torch.as_tensor(obs), masks).distribution.probs
        assert np.allclose(odds.detach(), weights / weights.sum(axis=1, keepdims=True), atol=1e-4)
        obs, *_, info = envs.step((rng.random(masks.shape) + masks).argmax(axis=1))
    assert np.mean(alike) > 0.7


def test_maskable_ppo_trains_saves_and_loads_it(torch, tmp_path):
    from sb3_contrib import MaskablePPO

    from jb_agents.board_policy import BoardPolicy
    from jb_env.sb3 import make_vec_env

    shape = {"board_shape": (9, 9), "rounds": 2, "width": 4}
    venv = make_vec_env(ID, n_envs=8, seed=0, preset="beginner")
    model = MaskablePPO(BoardPolicy, venv, n_steps=8, n_epochs=2, policy_kwargs=shape, seed=0)
    before = model.policy.export_arrays()
    model.learn(64).save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip").policy.export_arrays()
    for name, weights in model.policy.export_arrays().items():
        assert (weights != before[name]).any()
        assert (weights == loaded[name]).all()


@pytest.mark.parametrize("shape", [{"board_shape": (9, 9)}, {"rounds": 0}, {"width": 1.5}])
def test_bad_settings_are_named(torch, shape):
    with pytest.raises(ValueError, match=next(iter(shape))):
        make_policy(torch, jb_env.make_vec(ID, 1), **shape)


def test_it_takes_a_flag_off_when_nothing_else_is_allowed():
    env = start(EXAMPLE, flags=True, obs_type="grid")
    for cell in range(12):
        obs = env.step(12 + cell)[0]
    logits = board_logits(random_arrays(), obs[None], env._engine.game.parts, 24)
    assert (np.isfinite(logits[0]) == env.action_masks()).all()


@pytest.mark.parametrize(
    "arrays",
    [
        {},
        random_arrays(extra=(1,)),
        random_arrays(clue_weights=()),
        random_arrays(clue_weights=(4, 6, 3)),
        random_arrays(logit_weights=(4,)),
        random_arrays(clue_weights=(3, 5, 3), neighbour_weights=(2, 3, 3)),
        random_arrays(clue_weights=(4, 5, 0), neighbour_weights=(3, 0, 0), logit_weights=(0,)),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(arrays):
    check_arrays(random_arrays())
    with pytest.raises(jb_env.FormatError, match="do not fit"):
        check_arrays(arrays)
