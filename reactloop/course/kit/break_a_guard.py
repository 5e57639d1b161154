"""Exercise 8: two faults of real models, played by a script. No model runs.

Run this file. Then delete a guard from agent.py, and run it again.
"""

from agent import react_agent
from reactloop import ScriptedModel, register_tool
from tools import calculate

payments: list[str] = []


@register_tool(acts=True)
def pay(euros: str) -> str:
    """Pay Bob an amount in euros."""
    payments.append(euros)
    return "The payment is on its way."


def repeated_call() -> None:
    """Play a model that makes the same call twice."""
    script = ScriptedModel(['Action: pay("50")', 'Action: pay("50")', "Final Answer: I paid Bob."])
    react_agent("Pay Bob 50 euros.", llm=script, tools=[pay])
    print(f"\n>>> Bob has been paid {sum(map(int, payments))} euros.\n")


def invented_observation() -> None:
    """Play a model that invents a result, and calls the tool only when it is corrected."""
    script = ScriptedModel(
        [
            "Observation: 549648\nFinal Answer: 549648",
            'Action: calculate("3726 * 148")',
            "Final Answer: 551448",
        ]
    )
    answer = react_agent("What is 3726 * 148?", llm=script, tools=[calculate])
    print(f"\n>>> The agent says {answer}. The true product is {3726 * 148}.")


if __name__ == "__main__":
    repeated_call()
    invented_observation()
