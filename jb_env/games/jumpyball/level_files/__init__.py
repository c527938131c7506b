"""Reading a level from a picture file."""
