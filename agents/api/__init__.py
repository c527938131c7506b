"""The public calls that can open a screen. They lie above `jb_env.ui`, and all else below it."""
