"""JumpyBall's pictures."""
