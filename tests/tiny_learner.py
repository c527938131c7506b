"""The smallest learner of a user's: it always takes the action that has paid best so far."""

import json

import numpy as np

import jb_agents


class Bandit(jb_agents.Learner):
    defaults = {"steps": 160, "n_envs": 4, "n_steps": 8, "bonus": 0.0}

    def __init__(self, envs, settings, seed):
        super().__init__(envs, settings, seed)
        self.rng, self.totals = np.random.default_rng(seed), np.zeros(envs.single_action_space.n)
        envs.reset(seed=seed)

    def learn(self, steps, total):
        for _ in range(self.settings["n_steps"]):
            actions = self.rng.integers(len(self.totals), size=self.envs.num_envs)
            np.add.at(self.totals, actions, self.envs.step(actions)[1] + self.settings["bonus"])
        return {"best": self.totals.max()}

    def agent(self):
        return lambda obs: np.full(len(obs), self.totals.argmax())

    def save(self, path):
        path.write_text(json.dumps(self.totals.tolist()))

    def restore(self, path):
        self.totals = np.array(json.loads(path.read_text()))
