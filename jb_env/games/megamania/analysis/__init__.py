"""What makes a map hard, and its picture for `jb-env check`."""
