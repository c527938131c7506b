"""The arcade and the viewer: everything that a person sees in a window."""
