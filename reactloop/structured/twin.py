"""ReActAgent's loop as a LangGraph graph. The steps are the same; only the wiring differs."""

from typing import Any, TypedDict

from reactloop.base.errors import InputError, missing_extra
from reactloop.run.answer import Answer
from reactloop.run.guards import is_stuck
from reactloop.structured.loop import ReActAgent
from reactloop.structured.responses import LLMResponse, LLMState
from reactloop.structured.rounds import Rounds

try:
    from langgraph.graph import END, START, StateGraph
except ImportError:
    raise InputError(missing_extra("langgraph")) from None


class State(TypedDict, total=False):
    response: LLMResponse
    candidate: str | None
    answer: Answer


class LangGraphAgent(ReActAgent):
    def loop(self, rounds: Rounds) -> Answer:
        run = rounds.run

        def reason(state: State) -> State:
            response = rounds.reason()
            return {
                "response": response,
                "candidate": response.output if response.state == LLMState.ANSWER else None,
            }

        def act(state: State) -> State:
            return {"candidate": rounds.act(state["response"].output)}

        def review(state: State) -> State:
            if state["candidate"] is not None and rounds.accepts(state["candidate"]):
                return {"answer": run.finish(state["candidate"])}
            if is_stuck(run) or run.is_last_step:
                return {"answer": run.give_up("stuck" if is_stuck(run) else "max_steps")}
            return {}

        graph: Any = StateGraph(State)
        for node in (reason, act, review):
            graph.add_node(node)
        graph.add_edge(START, "reason")
        graph.add_conditional_edges(
            "reason",
            lambda state: "act" if state["response"].state == LLMState.TOOL_CALL else "review",
        )
        graph.add_edge("act", "review")
        graph.add_conditional_edges("review", lambda state: END if "answer" in state else "reason")
        # LangGraph's own limit counts nodes, and raises where we want an answer.
        final: State = graph.compile().invoke(
            {}, {"recursion_limit": 3 * self.max_react_rounds + 1}
        )
        return final["answer"]
