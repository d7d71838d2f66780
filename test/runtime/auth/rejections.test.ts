import { expect, test } from "vitest";
import { read, setUp, status, write } from "../support.js";

const bearer = { type: "token", token_env: "TOKEN", header: "Authorization", prefix: "Bearer " };
const api = { credentials: { bearer }, auth: [["bearer"]] };
const TOOLS = [read("look"), write("pay"), write("refund", {}, { approval: "confirm" })];
const handler = ({ headers }, response) =>
  headers.authorization === "Bearer fresh-token" ? {} : status(response, 401);
const tokensIn = (requests) => requests.map(({ headers }) => headers.authorization?.slice(7));

test.each([
  ["another token", "fresh-token", ["stale-token", "fresh-token"], true],
  ["a token that is refused too", "other-token", ["stale-token", "other-token"], false],
  ["the same token", "stale-token", ["stale-token"], false],
])("after a 401 the hook is asked once more, and gives %s", async (_, second, sent, ok) => {
  for (const tool of ["look", "pay"]) {
    const told = [];
    const credentials = ({ rejected }) => {
      told.push(rejected);
      return rejected ? second : "stale-token";
    };
    const { invoke, requests } = await setUp(TOOLS, { api, handler, credentials });
    expect([(await invoke(tool)).ok, told, tokensIn(requests)]).toEqual([ok, [false, true], sent]);
  }
});

test("a call whose token was refused is not sent again without one", async () => {
  const credentials = ({ rejected }) => (rejected ? undefined : "stale-token");
  const { invoke, requests } = await setUp(TOOLS, { api: { ...api, auth: [["bearer"], []] }, handler, credentials });
  expect([(await invoke("pay")).error.status, tokensIn(requests)]).toEqual(["401", ["stale-token"]]);
});

test("a write that may have been applied is not sent again with a new token", async () => {
  let sent = 0;
  const failure = { ok: false, status: "200", message: "Half done.", applied: "maybe", unauthenticated: true };
  const send = async () => ++sent && failure;
  const credentials = ({ rejected }) => (rejected ? "fresh-token" : "stale-token");
  const { invoke } = await setUp(TOOLS, { api, credentials, transport: { prepare: () => send, close() {} } });
  expect([(await invoke("pay")).error.code, sent]).toEqual(["outcome_unknown", 1]);
});

test("a missing credential is reported before anybody is asked to approve", async () => {
  const asked = [];
  const { invoke, reach } = await setUp(TOOLS, { api, confirm: (request) => asked.push(request) });
  expect((await invoke("refund")).error.message).toBe(
    'The API "shop" needs a credential. The operator must set TOKEN.',
  );
  expect(await reach.requestApproval({ tool_name: "refund" })).toBeUndefined();
  expect([asked, await reach.approvals()]).toEqual([[], []]);
});

test.each([401, 403])("a %i to a call without a credential names the variable", async (code) => {
  const { invoke } = await setUp(TOOLS, {
    api: { ...api, auth: [["bearer"], []] },
    handler: (_, response) => status(response, code),
  });
  expect((await invoke("look")).error.message).toContain("No credential was sent. The operator must set TOKEN.");
});
