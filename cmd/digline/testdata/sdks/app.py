"""A worker that answers each case in the way that its id names. It knows nothing of the gateway."""

import asyncio
import json
import sys

import agents
import anthropic
import openai
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

agents.set_tracing_disabled(True)
gpt, claude = openai.OpenAI(), anthropic.Anthropic()
loop = asyncio.new_event_loop()

QUESTION = "Where is order 7?"
MESSAGES = [{"role": "user", "content": QUESTION}]
CHAT = {"model": "gpt-4o", "messages": MESSAGES}
RESPONSES = {"model": "gpt-4o", "input": QUESTION}
CLAUDE = {"model": "claude-haiku-4-5", "max_tokens": 100, "messages": MESSAGES}


def lookup(order: int) -> str:
    """Find an order."""
    return f"Order {order} has shipped."


def openai_chat():
    return gpt.chat.completions.create(**CHAT).choices[0].message.content


def openai_chat_stream():
    chunks = gpt.chat.completions.create(**CHAT, stream=True)
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def openai_responses():
    first = gpt.responses.create(**RESPONSES)
    return gpt.responses.create(**RESPONSES, previous_response_id=first.id).output_text


def openai_responses_stream():
    with gpt.responses.stream(**RESPONSES) as stream:
        return stream.get_final_response().output_text


def openai_embeddings():
    return str(gpt.embeddings.create(model="text-embedding-3-small", input=QUESTION).data[0].embedding)


def openai_parallel():
    async def ask():
        create = openai.AsyncOpenAI().chat.completions.create
        return await asyncio.gather(*(create(**CHAT, seed=seed) for seed in range(3)))

    return " ".join(reply.choices[0].message.content for reply in loop.run_until_complete(ask()))


def anthropic_messages():
    return claude.messages.create(**CLAUDE).content[0].text


def anthropic_stream():
    with claude.messages.stream(**CLAUDE) as stream:
        return "".join(stream.text_stream)


def with_tool(model):
    finder = tool(lookup)
    model, messages = model.bind_tools([finder]), [HumanMessage(QUESTION)]
    messages.append(model.invoke(messages))
    messages.append(finder.invoke(messages[-1].tool_calls[0]))
    return "".join(chunk.text for chunk in model.stream(messages))


def langchain_openai():
    return with_tool(ChatOpenAI(model="gpt-4o"))


def langchain_responses():
    return with_tool(ChatOpenAI(model="gpt-4o", use_responses_api=True))


def langchain_anthropic():
    return with_tool(ChatAnthropic(model="claude-haiku-4-5"))


def langchain_embeddings():
    # Counting tokens would download a vocabulary.
    model = OpenAIEmbeddings(model="text-embedding-3-small", check_embedding_ctx_length=False)
    return str(model.embed_query("Where is order 8?"))


agent = agents.Agent(name="support", model="gpt-4o", instructions="Be brief.", tools=[agents.function_tool(lookup)])


def agents_run():
    return loop.run_until_complete(agents.Runner.run(agent, QUESTION)).final_output


def agents_stream():
    async def ask():
        result = agents.Runner.run_streamed(agent, QUESTION)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return loop.run_until_complete(ask())


for line in sys.stdin:
    way = json.loads(line)["id"]
    print(json.dumps({"id": way, "output": globals()[way]()}), flush=True)
