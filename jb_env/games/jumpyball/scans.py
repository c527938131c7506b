"""What the drawing kernel is told about each line of the canvas."""

import numpy as np

SHIFT = 16  # Fractions are whole numbers of 1 / ONE.
ONE = 1 << SHIFT

SCAN = np.dtype(
    [
        ("line", "i8"),
        ("ahead", "i8"),  # rows from the ball's, times ONE
        ("tile", "i8"),  # a tile's width in pixels, times ONE
        ("opacity", "i8"),  # 0 to 255
        ("texture", "i8"),  # where this line's size of the texture starts among the texels
        ("width", "i8"),  # of that texture; a power of two
        ("height", "i8"),  # likewise
        ("row_shift", "i8"),  # turns rows times ONE into the texture's rows
        ("step", "i8"),  # texels per pixel, times ONE
        ("slant", "i8"),  # how far an edge moves in a line, per pixel off centre, times ONE
        ("thickness", "i8"),  # of the track, in lines
        ("shade", "i8"),  # the opacity of the track's shadow on the ground
    ]
)

# A theme's texels start with three plain colours.
FRONT, SIDE, SHADE = range(3)
# Each size of the track's texture is followed by the same size of these.
CHECKPOINT_TEXTURE, FINISH_TEXTURE = 1, 2
