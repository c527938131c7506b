"""How much memory a learner's settings may ask for."""

from jb_env.util.errors import UserError

MAX_BUFFER_BYTES = 8 * 2**30


def check_buffer(what: str, observations: int, bytes_each: int) -> None:
    if (needed := observations * bytes_each) > MAX_BUFFER_BYTES:
        raise UserError(
            f"{what} would hold {needed / 2**30:,.1f} GiB of observations, above the limit of "
            f"{MAX_BUFFER_BYTES >> 30} GiB; make it smaller"
        )
