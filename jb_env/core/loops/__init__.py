"""The compiled loops over a batch of envs. Each game gets its own copy; see `jit.specialize`.

Every loop takes the `indices` of the envs to work on, which is how threads share a batch.
"""
