"""`compare`: from runs to a comparison of methods."""

import copy
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jb_agents.comparison import sweeps
from jb_agents.comparison.conditions import Conditions, conditions_for
from jb_agents.comparison.differences import doubts, refuse_mixed_methods, refuse_other_games
from jb_agents.comparison.methods import Methods, read_methods, runs_of
from jb_agents.comparison.result import Comparison
from jb_agents.comparison.tracks import TrackConditions
from jb_agents.networks.needs import mismatch
from jb_agents.runs.group import Sweep, sweep_of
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
            A sweep's folder, given alone, has a method for each combination, the best first.
        metric: What to compare: "return" (the default), "success", or another metric of
            `evaluate`. On a track, it is the success in a part: "unseen" (the default) or another.
        episodes: How many episodes each run plays; 100 by default.
        id: The env id to score on. By default it is the runs' own, with their options.
        track: A track of the Gauntlet to score on, in place of `id` and `episodes`.
        split: That track's "test" (the default) or "validation" split. A sweep has the latter.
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
    names_conditions = bool(track or id or options or episodes is not None)
    sweep, found = _sole_sweep(methods, metric)
    if sweep and not names_conditions:
        track = sweeps.track_of(runs_of(next(iter(found.values())))[0], metric)
    if track is None and split is not None:
        raise UserError("only the Gauntlet's tracks have splits; give a track as well")
    metric = metric or ("return" if track is None else "unseen")
    found = found or read_methods(methods, metric)
    runs = runs_of(each for seeds in found.values() for each in seeds)
    conditions: Conditions | None = None
    if runs:
        if track is not None:
            conditions = TrackConditions.of(
                track, split or ("validation" if sweep else "test"), options
            )
        refuse_other_games(runs, conditions.id if conditions else id or runs[0].env_id)
        refuse_mixed_methods(found)
        runs = [sweeps.unswept(run, sweep) for run in runs] if sweep else runs
        conditions = conditions or conditions_for(runs, id, options, episodes)
        with mismatch(FLAG.check("allow_mismatch", allow_mismatch)):
            if sweep:
                return _with_warnings(_of_sweep(sweep, found, metric, conditions, progress))
            _score(found, metric, conditions, progress)
    elif names_conditions:
        raise UserError("there are no runs to score; leave out id, track, episodes and env options")
    return _with_warnings(Comparison(found, metric, conditions, doubts(found, conditions)))


def _with_warnings(result: Comparison) -> Comparison:
    for doubt in result.warnings:
        warnings.warn(doubt, stacklevel=3)
    return result


def _sole_sweep(given: Any, metric: str | None) -> tuple[Sweep | None, Methods]:
    """A sweep that is given alone, and its finished combinations."""
    while isinstance(given, Mapping | list | tuple) and len(given) == 1:
        (given,) = given.values() if isinstance(given, Mapping) else given
    if isinstance(given, str | os.PathLike) and (sweep := sweep_of(Path(given))):
        return sweep, sweeps.finished_methods(Path(given), sweep, metric)
    return None, {}


def _of_sweep(
    sweep: Sweep, methods: Methods, metric: str, conditions: Conditions, progress: bool
) -> Comparison:
    choosing, reporting = conditions.for_sweep(metric)
    _score(methods, metric, choosing, progress)
    methods = sweeps.ranked(methods, metric)
    name = next(iter(methods))
    winner = {name: [copy.copy(each) for each in methods[name]]}
    _score(winner, metric, reporting, progress)
    again = Comparison(winner, metric, reporting, [])
    return sweeps.SweepComparison(sweep, methods, choosing, again, doubts(winner, reporting))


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
