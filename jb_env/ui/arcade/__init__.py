"""Playing by hand: menus, saves and rankings."""
