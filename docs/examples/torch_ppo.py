"""PPO with the Muon optimizer, in torch: a learner to copy and change.

    jb-env train JB-Ice-v0 --learner torch_ppo.py:TorchPPO

For another network, override `make_body`. For another loss, override `make_heads` and `loss`.
"""

import math

import numpy as np
import torch
from torch import nn

import jb_agents


class TorchPPO(jb_agents.Learner):
    suffix = ".pt"
    defaults = {
        "steps": 1_000_000,
        "n_envs": 128,
        "n_steps": 16,  # each env's steps in a rollout
        "batch_size": 1024,
        "n_epochs": 1,
        "learning_rate": 0.02,  # Muon's, for the body's weights; both rates fall linearly to 0
        "adam_rate": 0.003,  # for the heads and the biases
        "weight_decay": 0.03,
        "gamma": 0.99,
        "gae_lambda": 0.8,
        "clip_range": 0.2,
        "ent_coef": 0.003,
        "vf_coef": 0.5,
        "net_arch": [64, 64],
        "device": "auto",  # a GPU if there is one; or "cpu", "cuda:1" and so on
        "threads": 1,  # A small network gains nothing from more.
    }

    def __init__(self, envs, settings, seed):
        super().__init__(envs, settings, seed)
        torch.set_num_threads(settings["threads"])  # train() restores this and the global seed.
        torch.default_generator.manual_seed(seed)
        best = "cuda" if torch.cuda.is_available() else "cpu"
        self.device = torch.device(best if settings["device"] == "auto" else settings["device"])
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self.obs, self.info = envs.reset(seed=seed)
        self.was_done, self.spread = np.zeros(envs.num_envs, bool), 1.0
        if isinstance(self.obs, dict):
            raise ValueError('TorchPPO takes one array; use obs_type="grid" or "pixels"')

        self.body = self.make_body(envs.single_observation_space.shape).to(self.device)
        features = self.body(self.as_input(self.obs)).shape[1]
        self.heads = nn.ModuleDict(self.make_heads(features)).to(self.device)
        matrices = [each for each in self.body.parameters() if each.ndim > 1]
        others = [each for each in self.body.parameters() if each.ndim <= 1]
        self.muon = Muon(matrices, settings["weight_decay"])
        self.adam = torch.optim.Adam([*others, *self.heads.parameters()], betas=(0.9, 0.99))

    def make_body(self, shape):
        """Any module that turns a batch of observations of this shape into rows of features."""
        layers, inputs = [nn.Flatten()], math.prod(shape)
        for units in self.settings["net_arch"]:
            layers, inputs = [*layers, nn.Linear(inputs, units), nn.ReLU()], units
        return nn.Sequential(*layers)

    def make_heads(self, features):
        """The modules that read the features, by the name of their output."""
        logits = nn.Linear(features, int(self.envs.single_action_space.n))
        nn.init.zeros_(logits.weight)  # The first policy is uniform.
        nn.init.zeros_(logits.bias)
        return {"logits": logits, "value": nn.Linear(features, 1)}

    def as_input(self, obs):
        obs = torch.as_tensor(obs, device=self.device)
        return obs / 255 - 0.5 if obs.dtype == torch.uint8 else obs

    def forward(self, obs, mask=None):
        features = self.body(self.as_input(obs))
        outputs = {name: head(features) for name, head in self.heads.items()}
        if mask is not None:
            allowed = torch.as_tensor(mask, device=self.device).bool()
            outputs["logits"] = outputs["logits"].masked_fill(~allowed, -1e9)
        return outputs | {"log_probs": outputs["logits"].log_softmax(1)}

    @torch.no_grad()
    def collect(self):
        """Play a rollout. Returns tensors with a row for each step that can be learned from."""
        steps = []
        for _ in range(self.settings["n_steps"]):
            step = {
                "obs": self.obs,
                "is_real": ~self.was_done,
            }  # After its end, an env only resets.
            if "action_mask" in self.info:
                step["mask"] = self.info["action_mask"]
            outputs = self.forward(self.obs, step.get("mask"))
            actions = torch.multinomial(outputs["log_probs"].exp(), 1, generator=self.generator)
            step |= {"actions": actions, "values": outputs["value"][:, 0]}
            step["log_probs"] = outputs["log_probs"].gather(1, actions)[:, 0]
            result = self.envs.step(actions[:, 0].cpu().numpy())
            self.obs, rewards, terminated, truncated, self.info = result
            self.was_done = terminated | truncated
            step |= {"rewards": np.float32(rewards), "ended": terminated, "done": self.was_done}
            steps.append({k: torch.as_tensor(v, device=self.device) for k, v in step.items()})
        rollout = {name: torch.stack([step[name] for step in steps]) for name in steps[0]}

        # Generalized advantage estimation. A truncated episode's last step returns its last
        # observation, so the next value is the right one to bootstrap from.
        gamma, values = self.settings["gamma"], rollout["values"]
        later = torch.cat([values[1:], self.forward(self.obs)["value"].T])
        advantages = rollout["rewards"] + gamma * later * ~rollout["ended"] - values
        carried = gamma * self.settings["gae_lambda"] * ~rollout["done"]
        for at in reversed(range(len(steps) - 1)):
            advantages[at] += carried[at] * advantages[at + 1]
        self.advantages = (advantages * rollout["is_real"]).cpu().numpy()  # for a curriculum
        rollout |= {"advantages": advantages, "returns": advantages + values}
        return {name: each[rollout["is_real"]] for name, each in rollout.items()}

    def loss(self, batch, outputs):
        """The loss of a minibatch, and the numbers to log."""
        settings, log_probs = self.settings, outputs["log_probs"]
        change = log_probs.gather(1, batch["actions"])[:, 0] - batch["log_probs"]
        ratio, clip = change.exp(), settings["clip_range"]
        gains = [each * batch["advantages"] for each in (ratio, ratio.clamp(1 - clip, 1 + clip))]
        policy_loss = -torch.minimum(*gains).mean()
        value_loss = ((outputs["value"][:, 0] - batch["returns"]) / self.spread).square().mean() / 2
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        loss = policy_loss + settings["vf_coef"] * value_loss - settings["ent_coef"] * entropy
        return loss, {
            "entropy": entropy,
            "kl": (ratio - 1 - change).mean(),
            "clip_fraction": ((ratio - 1).abs() > clip).float().mean(),
            "policy_loss": policy_loss,
            "value_loss": value_loss,
        }

    def learn(self, steps, total):
        settings, rollout = self.settings, self.collect()
        advantages, count = rollout["advantages"], len(rollout["advantages"])
        if count < 2:
            return None
        rollout["advantages"] = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        self.spread = rollout["returns"].std().clamp(min=1)  # keeps the value loss near 1
        for optimizer, rate in ((self.muon, "learning_rate"), (self.adam, "adam_rate")):
            optimizer.param_groups[0]["lr"] = settings[rate] * (1 - steps / total)
        logs = []
        for _ in range(settings["n_epochs"]):
            order = torch.randperm(count, generator=self.generator, device=self.device)
            for rows in order.tensor_split(max(round(count / settings["batch_size"]), 1)):
                batch = {name: each[rows] for name, each in rollout.items()}
                loss, numbers = self.loss(batch, self.forward(batch["obs"], batch.get("mask")))
                loss.backward()
                for optimizer in (self.muon, self.adam):
                    optimizer.step()
                    optimizer.zero_grad()
                logs.append({name: each.detach() for name, each in numbers.items()})
        means = {name: sum(log[name] for log in logs) / len(logs) for name in logs[0]}
        return means | {"explained_variance": 1 - advantages.var() / rollout["returns"].var()}

    def agent(self):
        @torch.no_grad()
        def play(obs, action_mask=None):
            self.body.eval()
            actions = self.forward(obs, action_mask)["logits"].argmax(1)
            self.body.train()
            return actions

        return play

    def parts(self):
        return {"body": self.body, "heads": self.heads, "muon": self.muon, "adam": self.adam}

    def save(self, path):
        torch.save({name: part.state_dict() for name, part in self.parts().items()}, path)

    def restore(self, path):
        stored = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in self.parts().items():
            part.load_state_dict(stored[name])

    def is_finite(self):
        return all(w.isfinite().all() for w in [*self.body.parameters(), *self.heads.parameters()])


class Muon(torch.optim.Optimizer):
    """Momentum whose update has all its singular values near 1 (Jordan et al. 2024).

    torch.optim.Muon has a momentum of 0.95, and multiplies by sqrt(max(1, outputs / inputs)).
    """

    def __init__(self, matrices, weight_decay):
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self):
        group = self.param_groups[0]
        for weight in (each for each in group["params"] if each.grad is not None):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.mul_(0.9).add_(weight.grad)
            direction = orthogonalize((weight.grad + 0.9 * momentum).flatten(1))
            weight -= group["lr"] * (direction.reshape_as(weight) + group["weight_decay"] * weight)


def orthogonalize(matrix):
    """Five rounds of the Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x
