"""What `calculate` stands on: notation.py reads an expression, and arithmetic.py computes."""
