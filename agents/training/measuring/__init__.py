"""What a training measures: its curve, its best agent, its diagnostics, and whether it failed."""
