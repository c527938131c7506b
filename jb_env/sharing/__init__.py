"""Shared pages: a game's own kernels as WebAssembly, in one HTML file with the script in `web`."""
