"""What a training stores: a run, a group of runs, checkpoints and the learning curve."""
