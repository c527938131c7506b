"""The window, text and menus that every screen is built from."""
