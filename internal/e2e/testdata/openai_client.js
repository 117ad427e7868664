// Drives Glassbox with OpenAI's own client. TestOpenAIClientFromNPM gives it the server, whose provider is applicationScript.
import assert from "node:assert/strict";
import { test } from "node:test";
import OpenAI from "openai";

const timeout = 60_000;
const client = new OpenAI({ timeout });
const ask = (content, more) => ({ model: "coding", messages: [{ role: "user", content }], ...more });

test("a chat goes on in one conversation", async () => {
  const request = ask("Hello");
  const first = await client.chat.completions.create(request).withResponse();
  assert.equal(first.data.choices[0].message.content, "Re: Hello");
  assert.equal(first.data.usage.total_tokens, 12);
  request.messages.push(first.data.choices[0].message, { role: "user", content: "More" });
  const second = await client.chat.completions.create(request).withResponse();
  assert.match(first.response.headers.get("x-session-id"), /./);
  assert.equal(second.response.headers.get("x-session-id"), first.response.headers.get("x-session-id"));
});

test("a stream adds up to a completion", async () => {
  const { choices, usage } = await client.chat.completions.stream(ask("think", { stream_options: { include_usage: true } })).finalChatCompletion();
  assert.deepEqual([choices[0].message.content, choices[0].finish_reason], ['Yes, "so".\n', "stop"]);
  assert.deepEqual([usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens], [37, 30]);
});

for (const stream of [false, true]) {
  test(`the client runs tools, with stream ${stream}`, async () => {
    const called = [];
    const tool = (name) => ({
      type: "function",
      function: { name, parameters: { type: "object" }, parse: JSON.parse, function: (input) => (called.push(input), `${name} is fine`) },
    });
    const runner = client.chat.completions.runTools(ask("weather", { stream, tools: [tool("weather"), tool("clock")] }));
    assert.equal(await runner.finalContent(), "Re: clock is fine");
    assert.deepEqual(called, [{ city: "Oslo", days: 2 }, {}]);
  });
}

test("embeddings are the same in either encoding", async () => {
  const request = { model: "embedding", input: ["red fox", "blue"] };
  const [packed, floats] = [await client.embeddings.create(request), await client.embeddings.create({ ...request, encoding_format: "float" })];
  assert.equal(packed.data[0].embedding.length, 64);
  assert.deepEqual([...packed.data[0].embedding], floats.data[0].embedding.map(Math.fround));
});

test("every listed model can be retrieved", async () => {
  const ids = [];
  for await (const { id } of client.models.list()) ids.push((await client.models.retrieve(id)).id);
  for (const id of ["coding", "scripted-model", "org/vectors", "small"]) assert.ok(ids.includes(id), id);
});

test("errors have their types", async () => {
  const refused = (request, type, fields, by = client) =>
    assert.rejects(by.chat.completions.create(request), (error) => {
      assert.ok(error instanceof type, String(error));
      for (const [name, value] of Object.entries(fields)) assert.equal(error[name], value);
      return true;
    });
  await refused(ask("Hi"), OpenAI.AuthenticationError, { code: "invalid_api_key" }, new OpenAI({ apiKey: "wrong" }));
  await refused(ask("Hi", { n: 2 }), OpenAI.BadRequestError, { param: "n" });
  await refused(ask("Hi", { model: "other" }), OpenAI.NotFoundError, { code: "model_not_found" });
  await refused(ask("limited"), OpenAI.RateLimitError, { code: "rate_limit_exceeded" }, new OpenAI({ maxRetries: 0 }));
  await refused(ask("down", { stream: true }), OpenAI.InternalServerError, { code: "provider_auth" });
  await assert.rejects(client.chat.completions.stream(ask("cut")).finalContent(), { code: "reply_incomplete" });
});

test("a request waits for an operator, and a failure meanwhile is no completion", async () => {
  const supervised = new OpenAI({ apiKey: process.env.SUPERVISED_KEY, timeout });
  const id = (await supervised.chat.completions.create(ask("Help")).asResponse()).headers.get("x-session-id");
  await client.post(`/conversations/${id}/takeover`);
  const wait = async () => {
    const pending = supervised.chat.completions.create(ask("Anyone?"), { headers: { "X-Session-Id": id } });
    await pending.asResponse();
    return () => pending;
  };
  const answered = await wait();
  await client.post(`/conversations/${id}/messages`, { body: { text: "I am here." } });
  assert.equal((await answered()).choices[0].message.content, "I am here.");
  const orphaned = await wait();
  await supervised.delete(`/conversations/${id}`);
  await assert.rejects(async () => orphaned());
});
