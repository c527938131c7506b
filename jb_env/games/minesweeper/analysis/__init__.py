"""What makes a board hard, and its picture for `jb-env check`."""
