"""Drawing that every game uses."""
