"""ReActAgent's loop as a LangGraph graph. The steps are the same; only the wiring differs."""

from typing import TypedDict

from reactloop.base.errors import InputError, missing_extra
from reactloop.run.answer import Answer
from reactloop.structured.loop import ReActAgent
from reactloop.structured.responses import LLMResponse, LLMState
from reactloop.structured.rounds import Rounds

try:
    from langgraph.graph import END, START, StateGraph
except ImportError:
    raise InputError(missing_extra("langgraph")) from None


class State(TypedDict, total=False):
    """What the graph's nodes hand to each other."""

    response: LLMResponse  # the newest reply
    candidate: str | None  # an answer that has not been accepted yet
    answer: Answer  # the end


class LangGraphAgent(ReActAgent):
    """A ReActAgent whose loop is a graph of three nodes: reason, act and review."""

    def loop(self, rounds: Rounds) -> Answer:
        """Build the graph, and run it until it has an answer."""

        def reason(state: State) -> State:
            response = rounds.reason()
            candidate = response.output if response.state == LLMState.ANSWER else None
            return {"response": response, "candidate": candidate}

        def act(state: State) -> State:
            return {"candidate": rounds.act(state["response"].output)}

        def review(state: State) -> State:
            if state["candidate"] is not None and rounds.accepts(state["candidate"]):
                return {"answer": rounds.finish(state["candidate"])}
            if rounds.is_stuck():
                return {"answer": rounds.give_up("stuck")}
            if rounds.is_last_step:
                return {"answer": rounds.give_up("max_steps")}
            return {}

        def after_reason(state: State) -> str:
            return "act" if state["response"].state == LLMState.TOOL_CALL else "review"

        def after_review(state: State) -> str:
            return str(END) if "answer" in state else "reason"

        graph = StateGraph(State)
        for node in (reason, act, review):
            graph.add_node(node)
        graph.add_edge(START, "reason")
        graph.add_conditional_edges("reason", after_reason)
        graph.add_edge("act", "review")
        graph.add_conditional_edges("review", after_review)
        # LangGraph's own limit counts nodes, and raises an error. It is set so that ours is first.
        limit = 3 * self.max_react_rounds + 1
        final: State = graph.compile().invoke({}, {"recursion_limit": limit})
        return final["answer"]
