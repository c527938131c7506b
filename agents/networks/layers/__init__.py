"""The kinds of layer, each with its forward and its backward pass. `layer.py` is their contract."""
