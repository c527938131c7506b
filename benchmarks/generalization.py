"""Train on 1, 10, 100 and unlimited levels, and write notebooks/results/generalization.json."""

from experiments import EPISODES, ROOT, command_line, scored, trained

from jb_env.util import documents
from jb_env.util.machine import describe_machine
from jb_env.util.stats import estimate

ENV_ID, SEED = "JB-Random-v0", 0
UNSEEN = range(2**31, 2**32)  # beyond the seeds that even unlimited training draws from
UNIFORM = {"recipe": "curriculum", "settings": {"curriculum": False}}


def main():
    runs, rows = command_line(__doc__).parse_args().runs, []
    for count in (1, 10, 100, None):
        seen = {"level_seeds": range(count)} if count else {}
        folder = runs / (f"levels-{count}-{SEED}" if count else f"uniform-{SEED}")
        run = trained(folder, ENV_ID, SEED, **UNIFORM, **seen)
        for split, options in (("training", seen), ("unseen", {"level_seeds": UNSEEN})):
            episodes = scored(folder / f"{split}.json", folder, ENV_ID, **options)
            rows += [
                {"levels": str(count or "unlimited"), "split": split, "metric": metric}
                | {
                    k: round(v, 3)
                    for k, v in estimate([e[metric] for e in episodes])._asdict().items()
                }
                for metric in ("return", "success", "falls")
            ]
    about = {"steps": run.recipe["steps"], "seed": SEED, "episodes": EPISODES}
    results = about | {"machine": describe_machine(), "rows": rows}
    documents.write(ROOT / "notebooks/results/generalization.json", results, indent=1)


if __name__ == "__main__":
    main()
