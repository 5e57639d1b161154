"""The parts of the tool `calculate`. tools.py uses notation.py and arithmetic.py.

    notation.py      splits an expression into steps, and parses each into a syntax tree
    rewriting.py     turns "15% of $1,200" into Python's notation
    arithmetic.py    works out one node of that tree, and shows the results

No refusal holds a sample calculation, because a small model copies it into its next call.
"""
