"""Train with one life on 1 to unlimited levels, and write notebooks/results/generalization.json."""

from experiments import ROOT, command_line, in_processes, mean, scored, trained

from jb_env.util import documents
from jb_env.util.machine import describe_machine

ENV_ID, STEPS, SEEDS, COUNTS = "JB-Gauntlet-v0", 2_000_000, (0, 1, 2), (1, 10, 100, None)
EPISODES = 200
UNSEEN = range(2**31, 2**32)  # beyond what training draws, and apart from the Gauntlet's test set


def train_and_score(job):
    runs, count, seed = job
    seen = {"level_seeds": range(1000 * seed, 1000 * seed + count)} if count else {}
    run = trained(runs / f"levels-{count}-{seed}", ENV_ID, seed, steps=STEPS, **seen)
    rows = []
    for split, options in (("training", seen), ("unseen", {"level_seeds": UNSEEN})):
        episodes = scored(run.folder / f"{split}.json", run.folder, ENV_ID, EPISODES, **options)
        means = {key: round(mean(episodes, key), 3) for key in ("success", "progress")}
        rows.append({"levels": str(count or "unlimited"), "seed": seed, "split": split, **means})
    return rows


def main():
    arguments = command_line(__doc__).parse_args()
    jobs = [(arguments.runs, count, seed) for count in COUNTS for seed in SEEDS]
    rows = [row for each in in_processes(train_and_score, jobs, arguments.jobs) for row in each]
    results = {"steps": STEPS, "episodes": EPISODES, "machine": describe_machine(), "rows": rows}
    documents.write(ROOT / "notebooks/results/generalization.json", results, indent=1)


if __name__ == "__main__":
    main()
