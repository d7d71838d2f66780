import { expect, test } from "vitest";
import { inventedValue } from "../../../runtime/core/results/exact.js";
import { chatModel, summarizeWith } from "../../../runtime/integrations/agent/index.js";
import { completion, scriptedEndpoint } from "../../helpers/model.js";
import { read, setUp, write } from "../support.js";

const items = Array.from({ length: 100 }, (_, index) => ({ id: `T-${1000 + index}`, cents: 12900 }));
const settings = { response_mode: "summary", max_return_bytes: 600, result_shape: { items: "items" } };
const TOOLS = [read("list", {}, settings), write("make", {}, settings)];
const handler = () => ({ items, internal: "not for models" });

async function withModel(turn) {
  const server = await scriptedEndpoint(turn);
  const summarize = summarizeWith(chatModel({ endpoint: server.endpoint, model: "m", retryDelayMs: 1 }));
  return { server, ...(await setUp(TOOLS, { handler, summarize, onError() {} })) };
}

test("a large result is summarised from its shaped form, and can still be read", async () => {
  const { invoke, reach, server } = await withModel("Tickets T-1000 to T-1099, each of 12900 cents.");
  const result = await invoke("list", {}, { trace_id: "t" });
  expect(result).toEqual({
    ok: true,
    data: "Tickets T-1000 to T-1099, each of 12900 cents.",
    truncated: { message: expect.stringContaining("a model's summary"), cuts: [] },
    call_id: expect.any(String),
  });
  expect(JSON.parse(server.bodies[0].messages[1].content)).toEqual({ items });
  expect(await reach.audit.usage("t")).toMatchObject([{ input_tokens: 100 }]);
  expect((await invoke("read_result", { call_id: result.call_id, path: "items[99]" })).data.value).toEqual(items[99]);
  expect((await reach.call(TOOLS[0], {})).data).toEqual({ items });
  expect(server.bodies).toHaveLength(1);
});

test.each([
  ["inexact", "Ticket T-1100 is the last."],
  ["wrong_size", "long ".repeat(200)],
  ["wrong_size", completion("Tickets T-1000", "length")],
  ["failed", (_, response) => response.writeHead(400).end()],
])("a summary that is %s gives way to the capped result, even of a write", async (why, turn) => {
  const { invoke, reach } = await withModel(turn);
  const result = await invoke("make");
  expect(result).toMatchObject({ ok: true, truncated: { cuts: [{ path: "items", total: 100 }] } });
  expect((await reach.audit.record(result.call_id)).rules).toContain(`summary:${why}`);
});

test("a result that fits is given whole, and with no model a large one is capped", async () => {
  const small = await setUp(TOOLS, { handler: () => ({ items: [1] }), summarize: async () => "A summary." });
  expect((await small.invoke("list")).data).toEqual({ items: [1] });
  expect((await (await setUp(TOOLS, { handler })).invoke("list")).data.items[0]).toEqual(items[0]);
});

test.each([
  ["Order 9007199254740993 (u_7, ann@example.com) came on 2025-07-08 at 09:30.", undefined],
  ["订单9007199254740993的余额是-12.5。", undefined],
  ["Order 9007199254740992", "9007199254740992"],
  ["Order 900719", "900719"],
  ["The balance is 12.5", "12.5"],
  ["The balance is -12", "-12"],
  ["It came on 2025-07-09", "2025-07-09"],
  ["Write to anne@example.com", "anne@example.com"],
  ["The code is xKqPz", "xKqPz"],
  ["共７件", "７"],
])("the values of %j are checked", (text, invented) => {
  const data = { id: "9007199254740993", by: ["u_7", "ann@example.com"], at: "2025-07-08T09:30:00Z", balance: -12.5 };
  expect(inventedValue(text, data)).toBe(invented);
});
