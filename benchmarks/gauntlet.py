"""Train and score the rows of the Gauntlet's tracks, and write docs/gauntlet.md.

Each run's scores are kept in benchmarks/results/gauntlet.json as they come, and a run that is in
there is not made again, so the command goes on where it stopped.
"""

import json
import shutil
import time
import warnings

import numpy as np
from experiments import ROOT, command_line, trained
from gauntlet_page import write_page
from gauntlet_rows import ROWS, SEEDS, best_row, merit

import jb_agents
import jb_env
from jb_agents.gauntlet.conditions import conditions_on
from jb_agents.gauntlet.protocol import play_track
from jb_agents.gauntlet.result import EXPERT_FILE
from jb_agents.gauntlet.tracks import SPLITS, TRACKS
from jb_agents.policies.loading import WEIGHTS
from jb_agents.runs.run import POLICY_FILE
from jb_env.util import files
from jb_env.util.machine import describe_machine

RESULTS = ROOT / "benchmarks/results/gauntlet.json"
LONGER = {"steps": 200_000_000, "learning_rate": 0.008}  # for the shipped agent of `levels`


def read(path):
    return json.loads(path.read_text()) if path.exists() else {}


def store(path, key, value):
    """Another process may be working on another track, so the file is read again."""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))
    entries = sorted((read(path) | {key: rounded}).items())
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in entries)
    files.write_bytes(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def play(agent, track, split):
    """Without `run_gauntlet`'s warning that a control is one."""
    return play_track(agent, conditions_on(track, split, agent, {}), progress=False)


def rates(evaluations):
    return {name: each.success_rate for name, each in evaluations.items()}


def seconds(result):
    """The mean time of each part's wins. It is 0 without any, and in a game that has no time."""
    return {
        part: np.mean([x.get("time", 0) for x in each.episodes if x["success"]] or [0])
        for part, each in result.items()
    }


def measure_expert(track):
    if track in read(EXPERT_FILE):
        return
    if track == "curriculum":  # It is scored on the first track's levels.
        measure_expert("levels")
        store(EXPERT_FILE, track, read(EXPERT_FILE)["levels"])
        return
    results = {split: play("expert", track, split) for split in SPLITS}
    if families := rates(results["test"].families):
        store(
            RESULTS, f"{track}/expert", {"families": families, "seconds": seconds(results["test"])}
        )
    store(EXPERT_FILE, track, {split: rates(result) for split, result in results.items()})


def measure_blind(track):
    """The most that any constant action wins of the unseen levels."""
    if f"{track}/constant" in read(RESULTS):
        return
    part, split = TRACKS[track].parts["unseen"], SPLITS["test"]
    seeds = range(split.first_level_seed, split.first_level_seed + part.levels)
    levels = {} if track == "mines" else {"levels": seeds}
    # A ball that stands still would wait for the time limit, and a board for its last step.
    limit = {"max_episode_steps": 2} if track == "mines" else {"patience": 100}
    envs = jb_env.make_vec(part.env_id, part.levels, **part.options, **limit)
    wins = [
        jb_agents.evaluate(
            lambda obs, action=action: np.full(len(obs), action), envs, part.levels, **levels
        ).success_rate
        for action in range(envs.single_action_space.n)
    ]
    store(RESULTS, f"{track}/constant", max(wins))


def runs_of(folder, track, row):
    place = folder / "gauntlet" / track / row.name.replace(",", "").replace(" ", "-")
    return trained(place, TRACKS[track].env_id, SEEDS[track], recipe=row.recipe, **row.options)


def score(run, track):
    start = time.process_time()
    test = play(run.folder, track, "test")
    return {
        "seed": run.seed,
        "steps": run.progress["steps"],
        "cpu_seconds": run.progress["cpu_seconds"],
        "scoring_seconds": time.process_time() - start,
        "test": rates(test),
        "seconds": seconds(test),
        "validation": rates(play(run.folder, track, "validation")),
        "machine": describe_machine(),
    }


def ship(folder, track):
    """The best seed of the best method, both chosen on the validation split."""
    row, results = best_row(track, read(RESULTS))
    best = max(results, key=lambda each: merit(track, each))
    (run,) = (each for each in runs_of(folder, track, row) if each.seed == best["seed"])
    folder, label = run.folder, f"shipped: {row.name}, seed {run.seed}"
    if track == "levels":
        place, longer = folder.parents[1] / "longer", {"start_from": folder, "settings": LONGER}
        folder = jb_agents.train(
            run.name, recipe=row.recipe, folder=place, resume=place.exists(), **longer
        )
        label += f", and {LONGER['steps'] / 1e6:g}M steps more"
    weights = WEIGHTS / "pixels" if track == "pixels" else WEIGHTS
    shutil.copyfile(folder / POLICY_FILE, weights / f"{TRACKS[track].env_id}.npz")
    measure_shipped(track, label)


def measure_shipped(track, label):
    result = play("ppo", track, "test")
    if track == "levels":
        result.picture().save(ROOT / "docs/media/gauntlet.png", optimize=True)
    scores = {"test": rates(result), "seconds": seconds(result), "families": rates(result.families)}
    store(RESULTS, f"{track}/shipped", {"label": label, **scores})


def main():
    parser = command_line(__doc__)
    parser.add_argument("tracks", nargs="*", help=f"any of {', '.join(TRACKS)}; all if left out")
    parser.add_argument("--anew", action="store_true", help="forget these tracks' stored results")
    parser.add_argument("--ship", action="store_true", help="renew these tracks' shipped agents")
    arguments = parser.parse_args()
    tracks = arguments.tracks or list(TRACKS)
    if unknown := set(tracks) - set(TRACKS):
        parser.error(f"unknown track {', '.join(unknown)}")
    for path in (RESULTS, EXPERT_FILE) if arguments.anew else ():
        kept = {k: v for k, v in read(path).items() if k.partition("/")[0] not in tracks}
        files.write_bytes(path, json.dumps(kept).encode())
    for track in tracks:
        measure_expert(track)
        measure_blind(track)
        for row in ROWS[track]:
            if (key := f"{track}/{row.name}") not in read(RESULTS):
                runs = runs_of(arguments.runs, track, row)
                store(RESULTS, key, [score(run, track) for run in runs])
        if arguments.ship:
            ship(arguments.runs, track)
        elif f"{track}/shipped" not in read(RESULTS):
            measure_shipped(track, "the shipped agent")
    with warnings.catch_warnings(action="ignore"):  # The page itself gives each row's budget.
        write_page(read(RESULTS))


if __name__ == "__main__":
    main()
