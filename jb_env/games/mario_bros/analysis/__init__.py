"""What makes a stage hard, and its picture for `jb-env check`."""
