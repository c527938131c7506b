"""The Gauntlet: one protocol, on two frozen sets of levels that nothing trains on."""
