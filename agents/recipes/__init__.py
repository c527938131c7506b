"""Recipes: small TOML files that say how to train, and the rule that picks one."""
