"""A variant: JumpyBall's generated levels under weak gravity, with one life."""

import jb_env

jb_env.register("Moon-v0", base="JB-Random-v0", gravity=0.4, lives=1)
