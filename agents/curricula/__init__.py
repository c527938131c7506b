"""Ways to choose the levels that an agent trains on."""
