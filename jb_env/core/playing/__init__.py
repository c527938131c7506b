"""Playing whole episodes, in any kind of env."""
