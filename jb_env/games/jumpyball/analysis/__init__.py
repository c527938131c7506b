"""Whether a level can be won, and how hard it is."""
