"""A small world with state. The agent does one chore twice: with Thoughts, and without them.

Run it with `python house.py`. Its prompt is house.md. Copy both files to build your own world.
"""

import random
from pathlib import Path

from agent import react_agent
from reactloop import Answer, plain_errors, register_tool
from reactloop.lab.switches import switch_off

PROMPT = Path(__file__).with_name("house.md")
PLACES = ["desk", "drawer", "fridge", "shelf", "sink", "table"]
THINGS = ["apple", "bowl", "cup", "knife", "mug", "plate", "spoon"]


class House:
    """The world's state, and a chore in it. The same seed always gives the same house."""

    def __init__(self, seed: int, must_wash: bool = True) -> None:
        dice = random.Random(seed)
        self.where = {thing: dice.choice(PLACES) for thing in THINGS}  # a place, or "hand"
        self.clean: set[str] = set()
        self.here = "door"
        self.thing = dice.choice(THINGS)
        self.goal = dice.choice([p for p in PLACES if p not in ("sink", self.where[self.thing])])
        self.must_wash = must_wash

    def go(self, place: str) -> str:
        """Go to a place, and see what is there."""
        if place not in PLACES:
            return f"Error: there is no such place. The places are: {', '.join(PLACES)}."
        self.here = place
        seen = [thing for thing in THINGS if self.where[thing] == place]
        return f"You are at the {place}. You see: {', '.join(seen) or 'nothing'}."

    def take(self, thing: str) -> str:
        """Pick up a thing that you see."""
        if "hand" in self.where.values():
            return "Error: you already hold something."
        if self.where.get(thing) != self.here:
            return f"Error: there is no {thing} here."
        self.where[thing] = "hand"
        return f"You hold the {thing}."

    def wash(self, thing: str) -> str:
        """Wash the thing that you hold. You must be at the sink."""
        if self.where.get(thing) != "hand":
            return f"Error: you do not hold the {thing}."
        if self.here != "sink":
            return "Error: you are not at the sink."
        self.clean.add(thing)
        return f"The {thing} is clean now."

    def drop(self, thing: str) -> str:
        """Put down the thing that you hold, at the place where you are."""
        if self.where.get(thing) != "hand":
            return f"Error: you do not hold the {thing}."
        self.where[thing] = self.here
        return f"The {thing} is at the {self.here} now."

    def is_done(self) -> bool:
        """Judge the chore by the world's state. What the agent says does not count."""
        is_clean_enough = self.thing in self.clean or not self.must_wash
        return self.where[self.thing] == self.goal and is_clean_enough


def do_chore(house: House, thoughts: bool, verbose: bool = True) -> Answer:
    """Let the agent try the house's chore."""
    # The same call may give something new once the world has changed. `polls=True` says so.
    actions = [house.go, house.take, house.wash, house.drop]
    tools = [register_tool(action, polls=True) for action in actions]
    prompt = PROMPT if thoughts else switch_off(PROMPT, tools, parts=["thoughts"]).prompt
    what = f"a clean {house.thing}" if house.must_wash else f"the {house.thing}"
    chore = f"Put {what} on the {house.goal}. The places are: {', '.join(PLACES)}."
    return react_agent(chore, max_steps=14, tools=tools, prompt=prompt, verbose=verbose)


if __name__ == "__main__":
    with plain_errors():
        for thoughts in (True, False):
            house = House(seed=100)
            do_chore(house, thoughts)
            print(f"\nBy the state of the house, the chore is done: {house.is_done()}\n")
