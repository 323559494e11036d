"""A support assistant on the openai package: it searches the help pages, and has two tools."""

import json
import os
import re
import sys
from pathlib import Path

from openai import OpenAI

MODEL = os.environ.get("MODEL", "gpt-6-luna")
MAX_ROUNDS = 5
SYSTEM = Path("system.txt").read_text(encoding="utf-8")
PAGES = {page.name: page.read_text(encoding="utf-8").strip() for page in sorted(Path("help").iterdir())}
ORDERS = {"A17": "delivered 6 days ago", "B52": "on its way"}

client = OpenAI(api_key=os.environ.get("OPENAI_API_KEY") or "none")


def keywords(text):
    return {word.rstrip("s") for word in re.findall(r"[a-z]{5,}", text.lower())}


def search(question):
    """The two pages that share most words with the question."""
    shared = {name: len(keywords(question) & keywords(text)) for name, text in PAGES.items()}
    best = sorted(filter(shared.get, shared), key=shared.get, reverse=True)
    return [{"source": name, "text": PAGES[name]} for name in best[:2]]


def find_order(order):
    """Say where an order is."""
    return f"Order {order}: {ORDERS[order]}."


def refund(order):
    """Pay an order back."""
    return f"Order {order}, {ORDERS[order]}, is refunded."


TOOLS = {tool.__name__: tool for tool in (find_order, refund)}
PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
OFFERED = [
    {"type": "function", "function": {"name": name, "description": tool.__doc__, "parameters": PARAMETERS}}
    for name, tool in TOOLS.items()
]


def use_tool(name, arguments):
    call = {"tool": name, "arguments": arguments}
    try:
        return call | {"status": "success", "result": TOOLS[name](**json.loads(arguments))}
    except (KeyError, TypeError, ValueError) as error:
        return call | {"status": "error", "result": repr(error)}


def reply_to(history):
    passages = search(history[-1]["content"])
    system = SYSTEM + "".join(f"- {passage['text']}\n" for passage in passages)
    messages = [{"role": "system", "content": system}, *history]
    calls = []
    for _ in range(MAX_ROUNDS):
        # Over this API the model calls tools only with reasoning off.
        answer = client.chat.completions.create(model=MODEL, messages=messages, tools=OFFERED, reasoning_effort="none")
        message = answer.choices[0].message
        if not message.tool_calls:
            return {"output": message.content or "", "context": passages, "tool_calls": calls}
        messages.append(message.model_dump(exclude_none=True))
        for wanted in message.tool_calls:
            calls.append(use_tool(wanted.function.name, wanted.function.arguments))
            messages.append({"role": "tool", "tool_call_id": wanted.id, "content": calls[-1]["result"]})
    return {"error": "the model never stopped calling tools"}


for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], **reply_to(request["messages"])}), flush=True)
