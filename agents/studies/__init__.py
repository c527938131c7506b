"""Studies of levels: how hard each is, who wins it, and where and why they fail."""
