"""Train the shipped Minesweeper agent, which benchmarks/experts.py then scores.

Its runs are kept, so it can be stopped and started again.
"""

from experiments import command_line

import jb_agents
from jb_agents.policies.loading import WEIGHTS
from jb_agents.runs.run import POLICY_FILE, Run
from jb_env.util import files

ID = "JB-Minesweeper-v0"
# Each stage starts from the one before: its board, its steps, and its changes to the id's recipe.
STAGES = [
    (
        {"rows": 12, "columns": 12, "mines": 28},
        1_500_000,
        {"net_arch": [32] * 10, "safety_coef": 5},
    ),
    # A large board has cells far from any edge. With a discount, it also learns to choose guesses
    # that open an area, such as corners.
    (
        {"rows": 16, "columns": 16, "mines": 53},
        1_800_000,
        {"learning_rate": 0.004, "n_steps": 8, "gamma": 0.9, "safety_coef": 1.5, "vf_coef": 1},
    ),
]


def train(runs):
    folders = []
    for number, (board, steps, settings) in enumerate(STAGES, 1):
        folder = runs / "mines" / f"stage-{number}"
        start = {"start_from": folders[-1]} if folders else {}
        how = {"folder": folder, "resume": folder.exists(), "settings": settings, **start}
        folders.append(jb_agents.train(ID, steps, **how, **board))
    return folders


def main():
    folders = train(command_line(__doc__).parse_args().runs)
    files.write_bytes(WEIGHTS / f"{ID}.npz", (folders[-1] / POLICY_FILE).read_bytes())
    minutes = sum(Run.open(each).progress["cpu_seconds"] for each in folders) / 60
    print(f"It trained for {minutes:.0f} CPU minutes.")


if __name__ == "__main__":
    main()
