"""`compare`: from runs to a comparison of methods."""

import warnings
from typing import Any

from jb_agents.comparison.conditions import Conditions, conditions_for
from jb_agents.comparison.differences import doubts, refuse_mixed_methods, refuse_other_games
from jb_agents.comparison.methods import Methods, read_methods, runs_of
from jb_agents.comparison.result import Comparison
from jb_agents.comparison.tracks import TrackConditions
from jb_agents.networks.needs import mismatch
from jb_env.util.errors import UserError, require
from jb_env.util.options import FLAG, refuse_unknown
from jb_env.util.progress import progress_bar


def compare(
    methods: Any,
    *,
    metric: str | None = None,
    episodes: int | None = None,
    id: str | None = None,
    track: str | None = None,
    split: str | None = None,
    progress: bool = False,
    allow_mismatch: bool = False,
    **options: Any,
) -> Comparison:
    """Compare methods over their training seeds. This needs the `plots` extra.

    All runs play the same episodes. If they trained on different levels or under different rules,
    say with `id` or with env options what they are to be scored on.

    Args:
        methods: A dict from each method's name to a run, a folder of runs, or a list of them. The
            first method is the baseline. A list of folders, or one folder, gives each its folder's
            name. In place of a run, you may give a result of your own: a number, or a dict with a
            number for each metric and optionally "seed", "steps", "cpu_seconds" and "curve".
        metric: What to compare: "return" (the default), "success", or another metric of
            `evaluate`. On a track, it is the success in a part: "unseen" (the default) or another.
        episodes: How many episodes each run plays; 100 by default.
        id: The env id to score on. By default it is the runs' own, with their options.
        track: A track of the Gauntlet to score on, in place of `id` and `episodes`.
        split: That track's "test" (the default) or "validation" split.
        progress: Whether to show a progress bar while runs are scored.
        allow_mismatch: Whether a run may be scored with options that it did not train with, such
            as another `frame_skip`.
        **options: Env options for scoring. A run keeps its own observation options and
            `frame_skip`.

    Returns:
        The comparison. It prints as a table, and has `rows`, `difference`, `plot` and `save`.

    Example:
        >>> base = jb_agents.train("JB-Ice-v0", seeds=5)
        >>> mine = jb_agents.train("JB-Ice-v0", seeds=5, settings={"gamma": 0.9})
        >>> result = jb_agents.compare({"base": base, "mine": mine})
        >>> result.difference("mine", "base").low
    """
    require("scipy.special", "plots")  # Found missing now, and not after all the scoring.
    if track is not None and (id or episodes is not None):
        raise UserError("a track has its own levels and episodes; leave out id and episodes")
    if track is None and split is not None:
        raise UserError("only the Gauntlet's tracks have splits; give a track as well")
    metric = metric or ("return" if track is None else "unseen")
    found = read_methods(methods, metric)
    runs = runs_of(each for seeds in found.values() for each in seeds)
    conditions: Conditions | None = None
    if runs:
        if track is not None:
            conditions = TrackConditions.of(track, split or "test", options)
        refuse_other_games(runs, conditions.id if conditions else id or runs[0].env_id)
        refuse_mixed_methods(found)
        conditions = conditions or conditions_for(runs, id, options, episodes)
        with mismatch(FLAG.check("allow_mismatch", allow_mismatch)):
            _score(found, metric, conditions, progress)
    elif id or track or options or episodes is not None:
        raise UserError("there are no runs to score; leave out id, track, episodes and env options")
    result = Comparison(found, metric, conditions, doubts(found, conditions))
    for doubt in result.warnings:
        warnings.warn(doubt, stacklevel=2)
    return result


def _score(methods: Methods, metric: str, conditions: Conditions, progress: bool) -> None:
    waiting = [(each, each.run) for seeds in methods.values() for each in seeds if each.run]
    with progress_bar("Scoring", len(waiting), shown=progress, logged=False) as report:
        for done, (result, run) in enumerate(waiting, 1):
            try:
                result.scores = conditions.play(run)
            except UserError as error:
                problem = f"{run.folder} cannot be scored on {conditions.id}"
                raise UserError(f"{problem}: {error}") from None
            refuse_unknown([metric], list(result.scores), "metric")
            report(done)
