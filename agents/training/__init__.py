"""The training loop: from a request to a run, and on to its last step."""
