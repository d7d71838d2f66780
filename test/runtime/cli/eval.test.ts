import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEvalFile } from "../../../runtime/cli/eval/file.js";
import { scoreCalls } from "../../../runtime/cli/eval/score.js";
import { Registry } from "../../../runtime/core/registry.js";
import { resultsIn, scriptedEndpoint } from "../../helpers/model.js";
import { catalogOf, integer, object, read, scratch, setUp, string, write } from "../support.js";
import { project } from "./command.js";

const TOOLS = [
  read("get", { id: string }, { output: object({ state: string }, { required: ["state"] }) }),
  write("pay", { id: string, cents: integer }, { approval: "confirm" }),
];
const registry = new Registry(catalogOf(TOOLS), []);
const CASES = `cases:
  - name: pay
    request: Pay order 007.
    expect:
      - tool: get
        arguments: { id: 007 }
        returns: { state: due }
        check: { state: open }
      - tool: pay
        arguments: { id: 007, cents: 5 }
`;
const payment = (cents) => [[["get", { id: "007" }]], [["pay", { id: "007", cents }]], "Paid."];

async function suite(turns, handler = () => ({ state: "open" })) {
  const [shop, server] = [await setUp(TOOLS, { handler }), await scriptedEndpoint(...turns)];
  const user = project(shop.catalog, server.env);
  user.write({ "cases.yaml": CASES, "reach.config.mjs": "export default { confirm: () => true };" });
  return { ...user, server, requests: shop.requests };
}

function reading(text) {
  const file = join(scratch(), "cases.yaml");
  writeFileSync(file, text);
  try {
    return readEvalFile(file, registry);
  } catch (error) {
    return error.message.replaceAll(file, "cases.yaml");
  }
}

test("searching for a tool does not count against a model", async () => {
  const through = (name, args) => [["call_tool", { tool: name, arguments: args }]];
  const { reach } = await suite([
    [["search_tools", { query: "pay" }]],
    through("get", { id: "007" }),
    through("pay", { id: "007", cents: 5 }),
    "Paid.",
  ]);
  expect((await reach("eval", "cases.yaml", "--tools", "search", "--format", "json")).json().scores).toEqual({
    tool_choice: 1,
    arguments: 1,
  });
});

test("scores are held to the baseline, and no upstream is touched", async () => {
  const { reach, server, requests } = await suite([...payment(6), ...payment(6), ...payment(6), "No."]);
  const first = await reach("eval", "cases.yaml", "--format", "json");
  expect([first.status, first.json().scores]).toEqual([1, { tool_choice: 1, arguments: 0.75 }]);
  expect(first.json().cases[0].notes).toEqual(["pay.cents is 6, not 5."]);
  expect(resultsIn(server.bodies[2])).toMatchObject([{ data: { state: "due" } }, { ok: true }]);
  expect((await reach("eval", "cases.yaml", "--save-baseline")).status).toBe(0);
  expect((await reach("eval", "cases.yaml")).status).toBe(0);
  expect(await reach("eval", "cases.yaml")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Dropped. get was not called."),
  });
  expect(requests).toEqual([]);
});

test("a model that cannot be asked is an error, and no score", async () => {
  const { reach } = await suite([(_, response) => response.writeHead(401).end()]);
  expect(await reach("eval", "cases.yaml", "--save-baseline")).toMatchObject({ status: 2, stdout: "" });
});

test("live mode makes the reads, and never the writes", async () => {
  const replies = [{ state: "open" }, { state: "gone" }, { status: "open" }];
  const { reach, requests, server } = await suite(["Unused."], () => replies.shift());
  const live = () => reach("eval", "cases.yaml", "--live");
  expect(await live()).toMatchObject({ status: 0, stdout: expect.stringMatching(/get +passed\npay +pay +skipped/) });
  expect(await live()).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('data.state is "gone", not "open".'),
  });
  expect(await live()).toMatchObject({ status: 1, stdout: expect.stringMatching(/failed +state: /) });
  expect([requests.map(({ method, url }) => method + url), server.bodies]).toEqual([
    Array(3).fill("GET/get?id=007"),
    [],
  ]);
});

test("a trace becomes a case that the same behaviour passes", async () => {
  const { reach, cwd, requests } = await suite([...payment(5), ...payment(5)]);
  await reach("chat", "Pay order 007.", "--yes", "--context", '{"user_id":"u","trace_id":"t"}');
  const made = (await reach("eval", "--trace", "t")).stdout;
  expect(reading(made)).toMatchObject([
    {
      request: "Pay order 007.",
      context: { user_id: "u" },
      expect: [{ returns: { state: "open" } }, { arguments: { id: "007", cents: 5 } }],
    },
  ]);
  writeFileSync(join(cwd, "made.yaml"), made);
  expect([(await reach("eval", "made.yaml")).status, requests.length]).toEqual([0, 2]);
});

test("calls are paired in any order, after coercion, and an extra one costs", () => {
  const expected = [{ tool: "get" }, { tool: "get", arguments: { id: 1 } }, { tool: "pay", arguments: { cents: "5" } }];
  const made = [
    ["pay", { cents: 5, id: "x" }],
    ["get", { id: "1" }],
    ["get", { id: "2" }],
    ["pay", {}],
  ];
  const calls = made.map(([tool, args]) => ({ tool, arguments: args, valid: true }));
  expect(scoreCalls(expected, calls, registry)).toEqual({
    scores: { tool_choice: 0.75, arguments: 1 },
    notes: ["pay was not expected."],
  });
  expect(scoreCalls([], calls, registry).scores.tool_choice).toBe(0);
});

test("files are read as people save them, and values as they are written", () => {
  expect(reading(`\ufeff${CASES.replaceAll("\n", "\r\n")}`)).toEqual(reading(CASES));
  const values = ["9007199254740993", "2025-07-08", "1.10", "no", "0x1F", "订单"];
  const text = `x-get: &get { tool: get }\ncases:\n- name: 1\n  expect:\n${values.map((id) => `  - { <<: *get, arguments: { id: ${id} } }\n`).join("")}`;
  expect(reading(text)[0].expect.map((call) => call.arguments.id)).toEqual(values);
});

test("a decimal that loses nothing as a number is one", () => {
  const [{ expect: calls }] = reading(CASES.replace("{ state: due }", "{ price: 9.5, rate: 1e-7, version: 1.10 }"));
  expect(calls[0].returns).toEqual({ price: 9.5, rate: 1e-7, version: "1.10" });
});

const bomb = [..."bcdefghi"].map((key, at) => `x-${key}: &${key} [${Array(9).fill(`*${"abcdefgh"[at]}`)}]`).join("\n");

test.each([
  [
    CASES.replace("tool: pay", "tool: pai"),
    'cases.yaml:9: cases[0].expect[1].tool: There is no such tool. Did you mean "pay"?',
  ],
  [
    CASES.replace("cents", "cent"),
    'cases.yaml:10: cases[0].expect[1].arguments.cent: pay has no such argument. Did you mean "cents"?',
  ],
  [CASES.replace("request", "reqest"), 'cases.yaml:3: cases[0].reqest: This key is unknown. Did you mean "request"?'],
  [`${CASES}  - name: b\n    request: Hi\n`, "cases.yaml:11: cases[1].expect: It is missing."],
  [`${CASES}  - { name: pay, expect: [] }\n`, "cases.yaml:11: cases[1].name: Another case has this name."],
  [`${CASES}cases: []\n`, "cases.yaml:11: Invalid YAML: duplicated mapping key."],
  ["", "cases.yaml is empty."],
  [`\`\`\`yaml\n${CASES}`, "cases.yaml begins with a Markdown code fence. Remove it."],
  [CASES.replace("request: ", "request:\u00a0"), expect.stringMatching(/^cases\.yaml:4: .* no-break space near it\.$/)],
  ["- a", "cases.yaml:1: The file must be a map with the key cases."],
  [Buffer.from(`\ufeff${CASES}`, "utf16le"), "cases.yaml is not UTF-8 text. Save it as UTF-8."],
  [
    `x-a: &a 1\n${bomb}`,
    "cases.yaml: With its aliases expanded it has over 100,000 values or 64 levels. Split or flatten it.",
  ],
])("bad file %# gets a located error", (text, message) => {
  expect(reading(text)).toEqual(message);
});
