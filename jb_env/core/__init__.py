"""The running env: the engine, and the Gymnasium classes around it."""
