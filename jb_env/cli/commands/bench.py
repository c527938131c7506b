"""jb-env bench."""

from typing import Annotated

import typer

import jb_env
from jb_env.cli.flags import JsonFlag, OptionFlags
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import resolve_target
from jb_env.util.machine import cores, describe_machine
from jb_env.util.timing import steps_per_second


def bench(
    target: Annotated[str, typer.Argument(help="An env id or a level file.")] = "JB-Random-v0",
    envs: Annotated[int, typer.Option(help="The number of envs in a batch.")] = 1024,
    seconds: Annotated[
        float, typer.Option(min=0.01, max=600, help="How long to measure each row.")
    ] = 1,
    options: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure env steps per second on this machine.

    Example: jb-env bench JB-Ice-v0 --envs 4096
    """
    env_id, given, _ = resolve_target(target, None, options)
    single = jb_env.make(env_id, **given)
    rows = [(given.get("obs_type", "grid"), 1, 1, steps_per_second(single, seconds))]
    for obs_type in [given.pop("obs_type")] if "obs_type" in given else ["grid", "pixels"]:
        for threads in sorted({1, min(cores(), envs)}):
            batch = jb_env.make_vec(env_id, envs, num_threads=threads, obs_type=obs_type, **given)
            rows.append((obs_type, envs, threads, steps_per_second(batch, seconds)))
            batch.close()
    if as_json:
        keys = ("obs_type", "envs", "threads", "steps_per_second")
        results = [dict(zip(keys, row, strict=True)) for row in rows]
        print_json({"id": env_id, "machine": describe_machine(), "results": results})
        return
    print(f"{env_id} on {describe_machine()}")
    columns = ["observation", "envs", "threads", "steps per second"]
    print_table(columns, [(*row[:3], f"{row[3]:,.0f}") for row in rows])
