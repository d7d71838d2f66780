import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createReach } from "../../../runtime/index.js";
import { serve } from "../../helpers/upstream.js";
import { read, scratch, setUp, status } from "../support.js";

const TOOLS = [
  read("get_forecast", {}, { description: "Rain and sun." }),
  read("get_invoice", {}, { description: "What is owed." }),
  read("get_parcel", {}, { description: "Where the goods are." }),
];
const TOPICS = [/forecast|umbrella|下雨/, /invoice|发票/, /parcel/];
/** A model that knows three topics. */
const vectorOf = (text) => [...TOPICS.map((topic) => Number(topic.test(text))), 0.1];
const found = async (reach, text, context = {}) => (await reach.search(text, context)).map(({ name }) => name);

function recording(vector = vectorOf) {
  const seen = [];
  const run = (texts) => {
    seen.push(...texts);
    return texts.map(vector);
  };
  return { run, seen, tools: () => seen.splice(0).filter((text) => text.startsWith("get ")) };
}

test("meaning finds what words cannot, in any language, and words still count", async () => {
  const { reach, open } = await setUp(TOOLS, { embed: recording().run });
  expect(await found(open({ embed: false }), "umbrella")).toEqual([]);
  expect(await found(reach, "umbrella")).toEqual(["get_forecast"]);
  expect(await found(reach, "会下雨吗")).toEqual(["get_forecast"]);
  expect((await found(reach, "goods"))[0]).toBe("get_parcel");
  expect((await found(reach, "get_invoice"))[0]).toBe("get_invoice");
});

test("it finds nothing that the caller may not use", async () => {
  const { reach } = await setUp(TOOLS, { embed: recording().run, allowTool: ({ name }) => name !== "get_forecast" });
  expect(await found(reach, "umbrella")).toEqual([]);
});

test("a restart embeds only the request, a reload what changed, and another model everything", async () => {
  const { run, seen, tools } = recording();
  const store = join(scratch(), "reach.db");
  const { reach, open, catalog } = await setUp(TOOLS, { store, embed: { model: "a", run } });
  await Promise.all([reach.search("invoice"), reach.search("invoice")]);
  expect(tools()).toHaveLength(3);

  const restarted = open();
  expect(await found(restarted, "forecast")).toEqual(["get_forecast"]);
  expect(seen.splice(0)).toEqual(["forecast"]);
  restarted.reload({ ...catalog, tools: [{ ...TOOLS[0], description: "Snow." }, ...TOOLS.slice(1)] });
  await restarted.search("invoice");
  expect(seen.splice(0)).toEqual(["get forecast: Snow.", "invoice"]);

  await open({ embed: { model: "b", run } }).search("invoice");
  expect(tools()).toHaveLength(3);
});

test("a function without a name is known by its vectors", async () => {
  const [first, other] = [recording(), recording((text) => vectorOf(text).reverse())];
  const { reach, open } = await setUp(TOOLS, { store: join(scratch(), "reach.db"), embed: first.run });
  await reach.search("invoice");
  first.tools();
  await open().search("invoice");
  expect(first.tools()).toEqual([]);
  expect(await found(open({ embed: other.run }), "umbrella")).toEqual(["get_forecast"]);
});

test("a damaged cache is made again", async () => {
  const [cache, { run, tools }] = [scratch(), recording()];
  const { reach, open } = await setUp(TOOLS, { embed: { model: "a", run, cache } });
  await reach.search("invoice");
  tools();
  truncateSync(join(cache, readdirSync(cache)[0]), 101);
  expect(await found(open(), "umbrella")).toEqual(["get_forecast"]);
  expect(tools()).toHaveLength(3);
});

test.each([
  ["throws", () => Promise.reject(new Error("Down.")), "Down."],
  ["gives too few vectors", () => [], "It did not give 32 vectors for 32 texts."],
  ["gives no numbers", (texts) => texts.map(() => ["a"]), "Its vectors are not lists of numbers, all of one length."],
])("while the model %s, words answer and it is left alone for a while", async (_, broken, message) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const [run, onError] = [vi.fn(broken), vi.fn()];
  const { reach } = await setUp(TOOLS, { embed: { model: "a", run }, onError });
  expect([await found(reach, "invoice"), await found(reach, "umbrella")]).toEqual([["get_invoice"], []]);
  expect(run).toHaveBeenCalledOnce();
  expect(onError.mock.calls).toEqual([
    [new Error(`Search ranks by words alone while its embedding model fails. ${message}`)],
  ]);

  run.mockImplementation(recording().run);
  vi.setSystemTime(Date.now() + 31_000);
  expect(await found(reach, "umbrella")).toEqual(["get_forecast"]);
});

test("a model that hangs holds up neither a search nor the close", async () => {
  const onError = vi.fn();
  const { reach } = await setUp(TOOLS, {
    embed: { model: "a", run: () => new Promise(() => {}), waitMs: 20 },
    onError,
  });
  expect(await found(reach, "invoice")).toEqual(["get_invoice"]);
  await reach.close();
  expect(onError).not.toHaveBeenCalled();
});

test("an endpoint gets the model's name and the key, and may answer out of order", async () => {
  const server = await serve(({ body }) => ({
    data: JSON.parse(body)
      .input.map((text, index) => ({ index, embedding: vectorOf(text) }))
      .reverse(),
  }));
  const env = {
    REACH_EMBED_ENDPOINT: `${server.url}/v1`,
    REACH_EMBED_MODEL: "m",
    REACH_EMBED_API_KEY: "sk-0123456789",
  };
  expect(await found((await setUp(TOOLS, { env })).reach, "umbrella")).toEqual(["get_forecast"]);
  expect(server.requests[0]).toMatchObject({
    url: "/v1/embeddings",
    headers: { authorization: "Bearer sk-0123456789" },
  });
  expect(JSON.parse(server.requests[0].body).model).toBe("m");
});

test("an endpoint's refusal is reported without the key", async () => {
  const server = await serve((_, response) => status(response, 401, { error: { message: "Bad key sk-0123456789." } }));
  const onError = vi.fn();
  const embed = { endpoint: server.url, model: "m", apiKey: "sk-0123456789" };
  expect(await found((await setUp(TOOLS, { embed, onError })).reach, "invoice")).toEqual(["get_invoice"]);
  expect(onError.mock.calls[0][0].message).toMatch(/HTTP 401 Unauthorized: Bad key \[redacted\]\.$/);
});

test("a local model says which package it needs", async () => {
  const onError = vi.fn();
  expect(await found((await setUp(TOOLS, { embed: "a/b", onError })).reach, "invoice")).toEqual(["get_invoice"]);
  expect(onError.mock.calls[0][0].message).toContain("npm install @huggingface/transformers");
});

test.each([
  [{ endpiont: "http://127.0.0.1", model: "m" }, 'embed: "endpiont" is not a setting. Did you mean'],
  [{ endpoint: "http://127.0.0.1" }, "embed: Name the model."],
  [{ endpoint: "127.0.0.1", model: "m" }, "embed: endpoint must be an http:// or https:// URL"],
  ["http://127.0.0.1/v1", "embed: Give a URL as { endpoint, model }."],
  [true, "embed: Name the model."],
])("refuses %j at the start", (embed, message) => {
  expect(() => createReach({ embed, store: ":memory:" })).toThrow(message);
});
