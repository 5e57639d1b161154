"""Exercise 3: a list, then an average.

Watch for: the model must see the ten heights before it can add them.
Does it copy all ten into calculate, and copy them rightly?
"""

from agent import react_agent
from reactloop import plain_errors

QUESTION = "What is the average height of the tallest 10 buildings in New York City?"

if __name__ == "__main__":
    with plain_errors():
        react_agent(QUESTION)
