"""Policies: what `load` returns. Every tool plays its agents through this one interface."""
