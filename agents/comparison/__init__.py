"""Comparing methods over their training seeds: scores, intervals, tables and figures."""
