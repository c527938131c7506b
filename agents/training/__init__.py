"""Recipes, run folders and the learners."""
