"""Search for hyperparameters with Optuna: python optuna_search.py [TRIALS] [STEPS]"""

import sys

import optuna

import jb_agents
import jb_env

ENV_ID = "JB-Sky-v0"
TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 30
STEPS = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
VALIDATION_SEED = 3_000_000  # Its episodes are neither the evaluation's nor the curve's.


def objective(trial):
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 0.003, 0.1, log=True),
        "gamma": trial.suggest_float("gamma", 0.97, 0.999),
    }
    run = jb_agents.train(ENV_ID, STEPS, seed=trial.number, settings=settings, progress=False)
    return jb_agents.evaluate(run, jb_env.make_vec(ENV_ID, 20), 20, VALIDATION_SEED).mean_return


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, TRIALS)

# The best trial was partly lucky, so report new training seeds on the evaluation's episodes.
best = jb_agents.train(ENV_ID, STEPS, seed=TRIALS, seeds=3, settings=study.best_params)
print(study.best_params)
print(jb_agents.compare(best))
