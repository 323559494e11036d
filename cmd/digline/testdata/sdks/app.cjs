// A worker that answers each case in the way that its id names. It knows nothing of the gateway.
const readline = require("node:readline");
const OpenAI = require("openai");
const Anthropic = require("@anthropic-ai/sdk");
const ai = require("ai");
const { openai } = require("@ai-sdk/openai");
const { createAnthropic } = require("@ai-sdk/anthropic");
const { z } = require("zod");

const gpt = new OpenAI();
const claude = new Anthropic();
// Anthropic's own SDK adds /v1 to the variable, and Vercel's does not.
const anthropic = createAnthropic({ baseURL: process.env.ANTHROPIC_BASE_URL + "/v1" });

const question = "Where is order 7?";
const messages = [{ role: "user", content: question }];
const chat = { model: "gpt-4o", messages };
const responses = { model: "gpt-4o", input: question };
const message = { model: "claude-haiku-4-5", max_tokens: 100, messages };
const embedding = { model: "text-embedding-3-small", input: question };

const lookup = ai.tool({
  inputSchema: z.object({ order: z.number() }),
  execute: async ({ order }) => `Order ${order} has shipped.`,
});
const withTool = (model) => ({ model, prompt: question, tools: { lookup }, stopWhen: ai.stepCountIs(3) });
const generate = async (model) => (await ai.generateText(withTool(model))).text;
const stream = (model) => ai.streamText(withTool(model)).text;

const ways = {
  openai_chat: async () => (await gpt.chat.completions.create(chat)).choices[0].message.content,
  openai_chat_stream: () => gpt.chat.completions.stream(chat).finalContent(),
  openai_responses: async () => (await gpt.responses.create(responses)).output_text,
  openai_responses_stream: async () => (await gpt.responses.stream(responses).finalResponse()).output[0].content[0].text,
  openai_embeddings: async () => String((await gpt.embeddings.create(embedding)).data[0].embedding),
  anthropic_messages: async () => (await claude.messages.create(message)).content[0].text,
  anthropic_stream: () => claude.messages.stream(message).finalText(),
  vercel_responses: () => generate(openai("gpt-4o")),
  vercel_responses_stream: () => stream(openai("gpt-4o")),
  vercel_chat: () => generate(openai.chat("gpt-4o")),
  vercel_chat_stream: () => stream(openai.chat("gpt-4o")),
  vercel_anthropic: () => generate(anthropic("claude-haiku-4-5")),
  vercel_anthropic_stream: () => stream(anthropic("claude-haiku-4-5")),
  vercel_embeddings: async () => {
    const model = openai.embedding(embedding.model);
    return String((await ai.embed({ model, value: question })).embedding);
  },
};

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { id } = JSON.parse(line);
    console.log(JSON.stringify({ id, output: await ways[id]() }));
  }
})();
