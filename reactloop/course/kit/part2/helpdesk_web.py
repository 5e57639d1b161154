"""The help desk as a web route, with one conversation for each user. It needs the extra `web`.

uvicorn helpdesk_web:app
Then open http://127.0.0.1:8000/docs, which has a form for trying the route.
"""

import secrets
from typing import Any

from pydantic import BaseModel, Field

from reactloop.base.errors import missing_extra

try:
    from fastapi import FastAPI, Request, Response
except ImportError:
    raise SystemExit(missing_extra("web")) from None

from helpdesk import Reply, make_agent

MAX_USERS = 1000  # past this, the oldest conversation is forgotten


class Question(BaseModel):
    question: str = Field(max_length=10_000, pattern=r"\S")


def decline_orders(tool: str, arguments: dict[str, Any]) -> bool | str:
    """Let every look-up run. A route cannot ask its user a question, so it places no order."""
    if tool == "order":
        return "Orders cannot be placed on the web. Tell the user so."
    return True


app = FastAPI()
agent = make_agent(approve=decline_orders)
users: list[str] = []  # the secret names that we gave out, oldest first


def user_of(request: Request, response: Response) -> str:
    """Return the secret name in the user's cookie. A new user is given one."""
    user: str = request.cookies.get("user", "")
    if user not in users:
        user = secrets.token_urlsafe(16)  # nobody can guess it, and so read this conversation
        response.set_cookie("user", user, httponly=True, samesite="strict")
        users.append(user)
        if len(users) > MAX_USERS:
            agent.forget(users.pop(0))
    return user


@app.post("/ask")
async def ask(body: Question, request: Request, response: Response) -> Reply:
    """Answer a question, within this user's own conversation."""
    answer = await agent.arun(body.question, session=user_of(request, response))
    reply: Reply = answer.output or Reply(answer="not found")
    return reply
