"""A shop's assistant on a local model: Ollama, llama.cpp or any server with OpenAI's API."""

import json
import os
import sys
import urllib.request
from pathlib import Path

BASE_URL = os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:11434/v1")
MODEL = os.environ.get("MODEL", "smollm2:135m")


def answer(question: str) -> str:
    body = {
        "model": MODEL,
        "temperature": 0,
        "max_tokens": 60,
        "messages": [
            {"role": "system", "content": Path("prompt.txt").read_text()},
            {"role": "user", "content": question},
        ],
    }
    request = urllib.request.Request(
        BASE_URL + "/chat/completions",
        data=json.dumps(body).encode(),
        headers={"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


if __name__ == "__main__":
    print(answer(json.load(sys.stdin)["vars"]["question"]))
