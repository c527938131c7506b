"""Each kind of layer against torch, and the memory of a network in training and in play."""

import numpy as np
import pytest
import torch
from kit import collect
from torch.nn import functional

import jb_agents
import jb_env
from jb_agents.learners.fast import loss
from jb_agents.learners.fast.ppo import PPO
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.layers.layer import Memory
from jb_agents.networks.model import LAYER_TYPES, assemble
from jb_agents.networks.network import Network
from jb_env.core.view import view_of
from jb_env.util.machine import one_blas_thread


@pytest.fixture(autouse=True)
def _one_thread():
    with one_blas_thread():  # On a busy machine, threads that wait for each other take minutes.
        yield


STEPS, ENVS = 6, 5
# the inputs' shape, and each layer's kind and the shape of its weight
NETWORKS = {
    "dense": ((7,), [("dense", 7, 12), ("dense", 12, 8), ("output", 8, 6)]),
    "memory": ((7,), [("dense", 7, 12), ("min_gru", 12, 8), ("dense", 16, 8), ("output", 8, 6)]),
    "pixels": (
        (64, 64, 3),  # It takes several blocks.
        [("patches", 48, 5), ("patches", 80, 4), ("dense", 64, 8), ("output", 8, 6)],
    ),
    "pixels that patches do not fill evenly": (
        (7, 13, 1),
        [("patches", 9, 5), ("patches", 20, 4), ("dense", 24, 8), ("output", 8, 6)],
    ),
    "board": (
        (2, 3, 4, 1),
        [("cells", 3, 5), ("convolution", 45, 6), ("convolution", 12, 4), ("cell_output", 4, 3)],
    ),
    "board of one column": (
        (2, 12, 1, 1),
        [("cells", 3, 5), ("convolution", 45, 4), ("convolution", 8, 6), ("cell_output", 6, 2)],
    ),
    "board of one row": (
        (2, 1, 12, 1),
        [("cells", 3, 5), ("convolution", 45, 4), ("convolution", 8, 6), ("cell_output", 6, 2)],
    ),
    "board with memory": (
        (2, 3, 4, 1),
        [("cells", 3, 5), ("min_gru", 5, 4), ("convolution", 14, 4), ("cell_output", 4, 2)],
    ),
}


def in_torch(kind, x, weight, bias, inputs, memory):
    """A layer in torch's own operations. Images and boards are (batch, rows, columns, channels)."""

    def convolve(x, side, **arguments):
        filters = weight.reshape(side, side, x.shape[3], -1).permute(3, 2, 0, 1)
        return functional.conv2d(x.permute(0, 3, 1, 2), filters, **arguments).permute(0, 2, 3, 1)

    if kind == "patches":
        side = round((len(weight) / x.shape[3]) ** 0.5)
        x = functional.pad(x, (0, 0, 0, -x.shape[2] % side, 0, -x.shape[1] % side))
        if x.dtype == torch.uint8:
            x = (x - x.float().mean((1, 2, 3), keepdim=True)) / 64
        return (convolve(x, side, stride=side) + bias).relu()
    if kind == "cells":
        planes = x[:, :-1].reshape(-1, *inputs[:3]).permute(0, 2, 3, 1)
        number = x[:, -1, None, None, None].expand(*planes.shape[:3], 1)
        return (torch.cat([planes, number], 3) @ weight + bias).relu()
    if kind == "convolution":
        if len(weight) == 2 * x.shape[3]:
            own, around = weight.chunk(2)
            weight = torch.cat([around / 4 + own * (place == 4) for place in range(9)])
        passed = functional.pad(x, (0, len(bias) - x.shape[3]))
        return (passed + convolve(x, 3, padding=1) + bias).relu()
    if kind == "min_gru":
        gates, candidates = (x @ weight + bias).unflatten(0, (STEPS, ENVS)).chunk(2, -1)
        state, states = torch.tensor(memory.state), []
        for gate, candidate, starting in zip(gates, candidates, memory.starting, strict=True):
            gate, state = gate.flatten(1).sigmoid(), state * torch.tensor(~starting[:, None])
            states.append(state := (1 - gate) * state + gate * candidate.flatten(1))
        return torch.cat([x, torch.cat(states).reshape(*x.shape[:-1], -1)], -1)
    if kind == "cell_output":
        scores = (x @ weight + bias).flatten(1, 2).transpose(1, 2)
        return torch.cat([scores[:, :-1].flatten(1), scores[:, -1:].mean(2)], 1)
    total = x.flatten(1) @ weight + bias
    return total.relu() if kind == "dense" else total


def log_softmax(logits):
    return torch.tensor(logits).log_softmax(0).numpy()


def test_every_kind_of_layer_is_compared():
    compared = {kind for _, layers in NETWORKS.values() for kind, *_ in layers}
    assert compared | {"minesweeper_cells"} == LAYER_TYPES.keys()  # That one only adds inputs.


@pytest.mark.parametrize("name", NETWORKS)
def test_the_outputs_gradients_and_diagnostics_are_torchs(name):
    (inputs, layers), rng, count = NETWORKS[name], np.random.default_rng(0), STEPS * ENVS

    def normal(*shape):
        return rng.normal(size=shape).astype(np.float32)

    kinds = [kind for kind, *_ in layers]
    arrays = [(normal(*shape) / shape[0] ** 0.5, normal(shape[1]) / 3) for _, *shape in layers]
    net = assemble(kinds, arrays, inputs)
    obs = normal(count, 25 if len(inputs) == 4 else 7)
    if len(inputs) == 3:
        obs = rng.integers(256, size=(count, *inputs), dtype=np.uint8)
    memory = Memory(normal(ENVS, net.state_size), rng.random((STEPS, ENVS)) < 0.3)
    masks, is_real = rng.random((count, net.actions)) < 0.7, rng.random(count) < 0.9
    actions, advantages, returns = rng.integers(5, size=count), normal(count), normal(count)
    masks[range(count), actions] = True

    outputs, tape = net.forward(obs, Memory(memory.state.copy(), memory.starting))
    plain = outputs.copy()
    loss.forbid(outputs[:-1], masks)
    old = log_softmax(outputs[:-1])[actions, range(count)] + 0.3 * normal(count)
    settings = FastSettings(ent_coef=0.05, vf_coef=0.7)
    gradient, diagnostics = loss.loss_gradient(
        outputs, actions, old, advantages, returns, is_real, int(is_real.sum()), settings
    )
    of_weights, of_biases = net.backward(tape, gradient)

    x, gain = torch.tensor(obs), torch.tensor(advantages)
    parameters = [[torch.tensor(each, requires_grad=True) for each in pair] for pair in arrays]
    for kind, pair in zip(kinds, parameters, strict=True):
        x = in_torch(kind, x, *pair, inputs, memory)
    np.testing.assert_allclose(plain.T, x.detach(), atol=1e-4)
    policy = torch.distributions.Categorical(logits=x[:, :-1].where(torch.tensor(masks), -1e9))
    ratio = (policy.log_prob(torch.tensor(actions)) - torch.tensor(old)).exp()
    terms = {
        "entropy": policy.entropy(),
        "kl": ratio - 1 - ratio.log(),
        "clip_fraction": ((ratio - 1).abs() > 0.2).float(),
        "policy_loss": -torch.min(ratio * gain, ratio.clamp(0.8, 1.2) * gain),
        "value_loss": (x[:, -1] - torch.tensor(returns)) ** 2 / 2,
    }
    means = {key: value[is_real].mean() for key, value in terms.items()}
    assert 0.2 < means["clip_fraction"] < 0.8
    assert diagnostics == pytest.approx([means[key].item() for key in loss.DIAGNOSTICS], abs=1e-4)
    (means["policy_loss"] - 0.05 * means["entropy"] + 0.7 * means["value_loss"]).backward()
    for ours, pair in zip(zip(of_weights, of_biases, strict=True), parameters, strict=True):
        for got, expected in zip(ours, pair, strict=True):
            assert expected.grad.abs().max() > 1e-4
            np.testing.assert_allclose(got, expected.grad, atol=1e-5)


def opinionated_ppo(envs, **settings):
    """An untrained learner whose outputs depend strongly on its inputs and its memory."""
    ppo = PPO(envs, FastSettings(net_arch=[16, 16], **settings), np.random.default_rng(0))
    ppo.net.weights[-1] *= 100
    ppo.collector.reset(ppo.rng)
    return ppo


def test_training_clears_the_memory_exactly_at_episode_starts():
    envs = jb_env.make_vec("JB-Minesweeper-v0", 3, rows=4, columns=4, mines=3)
    ppo = opinionated_ppo(envs, memory=8, n_steps=7)
    rollouts = []
    for _ in range(4):
        rollouts.append(collect(ppo, 7))
        rollouts[-1].obs = rollouts[-1].obs.copy()

    def log_probs(obs, memory, masks, actions):
        logits = ppo.net(obs, memory)[:-1]
        loss.forbid(logits, masks)
        return log_softmax(logits)[actions, range(len(actions))]

    # Each episode alone, from an empty memory, gives the probabilities that were played with.
    names, episodes = ("obs", "masks", "actions", "log_probs", "is_real"), 0
    for env in range(3):
        obs, masks, actions, played, is_real = (
            np.concatenate([getattr(each, name)[:, env] for each in rollouts]) for name in names
        )
        for steps in np.split(np.arange(28), np.flatnonzero(~is_real) + 1):
            if len(steps := steps[is_real[steps]]):
                memory = Memory(ppo.net.empty_state(1), np.zeros((len(steps), 1), bool))
                alone = log_probs(obs[steps], memory, masks[steps], actions[steps])
                np.testing.assert_allclose(alone, played[steps], atol=1e-4)
                episodes += 1
    assert episodes > 10

    # So does each minibatch of an update.
    ppo.settings, last = ppo.settings._replace(batch_size=7), rollouts[-1]
    obs, masks, actions, played = (np.concatenate(getattr(last, name)) for name in names[:4])
    for [(batch, memory)], _ in ppo._minibatches(last, np.flatnonzero(last.is_real)):
        again = log_probs(obs[batch], memory, masks[batch], actions[batch])
        np.testing.assert_allclose(again, played[batch], atol=1e-4)


def network_with_memory():
    envs = jb_env.make_vec("JB-Ice-v0", 1)
    return Network.from_model(opinionated_ppo(envs, memory=8).net, view_of(envs))


def test_a_loaded_policy_forgets_at_a_reset_and_only_acting_moves_its_memory():
    env = jb_env.make("JB-Ice-v0")
    policy, obs = jb_agents.load(network_with_memory(), env), env.reset(seed=0)[0]
    first, value = policy.probabilities(obs), policy.values(obs)
    assert np.array_equal(policy.probabilities(obs), first)
    assert policy(obs) == first.argmax()
    assert abs(policy.values(obs) - value) > 1e-3
    env.reset(seed=0)
    assert policy.values(obs) == value


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_loaded_policy_notices_the_new_episodes_of_a_vector_env(mode):
    envs = jb_env.make_vec("JB-Ice-v0", 2, max_episode_steps=5, autoreset_mode=mode)
    policy, obs, values = jb_agents.load(network_with_memory(), envs), envs.reset(seed=0)[0], []
    length = 5 + (mode == "NextStep")
    for _ in range(3 * length):
        values.append(policy.values(obs))
        policy(obs)
        obs = envs.step(np.zeros(2, int))[0]
    first, *later = np.reshape(values, (3, length, 2))
    assert np.array_equal(later, [first, first])
    assert np.ptp(first) > 0.01


@pytest.mark.parametrize("obs_type", ["grid", "pixels"])
def test_a_mirrored_network_stays_symmetric_as_it_learns(obs_type):
    envs = jb_env.make_vec("JB-Ice-v0", 4, obs_type=obs_type)
    ppo, symmetry = (
        opinionated_ppo(envs, memory=6, mirror=True, equalizing=1),
        view_of(envs).game.symmetry(),
    )
    for _ in range(3):
        ppo.update(rollout := collect(ppo, 32))
    obs, starting = np.concatenate(rollout.obs), rollout.memory.starting
    images = obs[:, :, ::-1] if obs_type == "pixels" else ppo.mirror.image(obs)
    true, mirrored = (ppo.net(x, Memory(ppo.net.empty_state(4), starting)) for x in (obs, images))
    np.testing.assert_allclose(mirrored, true[[*symmetry.actions, -1]], atol=2e-3)
    assert abs(mirrored - true).max() > 0.02
