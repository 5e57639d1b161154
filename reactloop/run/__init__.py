"""A run: its steps and its answer, the recorder that makes them, and the display."""
