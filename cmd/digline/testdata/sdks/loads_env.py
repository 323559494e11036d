"""An application that takes its address and key from its own .env."""

import sys

import dotenv
import openai

dotenv.load_dotenv()
messages = [{"role": "user", "content": sys.stdin.read()}]
print(openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content)
