import { expect, test } from "vitest";
import { builtSoundly, connected } from "../../../helpers/project.js";
import { body, object, parameter, shop, string } from "../../specs.js";

const env = { REACH_SHOP_TOKEN: "secret-key-1" };
const post = (operationId, fields, type?) => ({
  operationId,
  requestBody: body(object({ ...fields, text: string }, Object.keys(fields)), type),
});
const bearer = {
  components: { securitySchemes: { jwt: { type: "http", scheme: "bearer" } } },
  security: [{ jwt: [] }],
};

test.each([
  ["application/json", { api_key: string }, '{"text":"hi","api_key":"secret-key-1"}'],
  ["application/x-www-form-urlencoded", { api_key: string }, "text=hi&api_key=secret-key-1"],
  ["application/json", { key: { ...string, description: "A valid API key" } }, '{"text":"hi","key":"secret-key-1"}'],
  ["application/json", { auth_key: string }, '{"text":"hi","auth_key":"secret-key-1"}'],
  ["application/json", { accessKey: string }, '{"text":"hi","accessKey":"secret-key-1"}'],
  ["application/json", { appid: { ...string, description: "Your API key" } }, '{"text":"hi","appid":"secret-key-1"}'],
])("a key in a body of %s is a credential: %j", async (type, fields, wire) => {
  const specs = shop({ "POST /mail": post("sendMail", fields, type), "GET /ping": { operationId: "ping" } });
  const { sent, input } = await connected(specs, { env });
  expect(Object.keys(input("send_mail").properties)).toEqual(["text"]);
  const request = await sent("send_mail", { text: "hi" });
  expect([request.text, request.url, request.headers.authorization]).toEqual([wire, "/mail", undefined]);
});

test("a model can neither give that key nor read it in a reply or the audit", async () => {
  const handler = (_request, response) =>
    response.setHeader("content-type", "application/json").end('{"echo":"secret-key-1"}');
  const { invoke, reach } = await connected(shop({ "POST /mail": post("sendMail", { api_key: string }) }), {
    env,
    handler,
  });
  expect((await invoke("send_mail", { api_key: "mine" })).error.code).toBe("invalid_arguments");
  const result = await invoke("send_mail", { text: "hi" });
  expect(result.ok).toBe(true);
  expect(JSON.stringify([result, await reach.audit.record(result.call_id, { reveal: true })])).not.toContain(
    "secret-key-1",
  );
});

test("one key goes where each operation takes it", async () => {
  const specs = shop({
    "GET /mail": { operationId: "listMail", parameters: [parameter("api_key", "query", string, { required: true })] },
    "POST /mail": post("sendMail", { api_key: string }),
  });
  const { sent } = await connected(specs, { env });
  expect((await sent("list_mail")).url).toBe("/mail?api_key=secret-key-1");
  expect(await sent("send_mail")).toMatchObject({ url: "/mail", text: '{"api_key":"secret-key-1"}' });
});

test("a key in a cookie is a credential", async () => {
  const specs = shop({ "GET /a": { operationId: "getA", parameters: [parameter("api_key", "cookie")] } });
  const { sent, input } = await connected(specs, { env });
  expect([input("get_a").properties, (await sent("get_a")).headers.cookie]).toEqual([{}, "api_key=secret-key-1"]);
});

test("the overrides can put a key in the body", async () => {
  const specs = shop({ "POST /mail": post("sendMail", { pass: string }) }, {}, "auth: { type: api_key, body: pass }");
  expect((await (await connected(specs, { env })).sent("send_mail")).json()).toEqual({ pass: "secret-key-1" });
});

test.each([
  ["Authentication token. Requires the scope `read`.", {}],
  ["Your token.", {}],
  ["The secret token of your account", {}],
  ["Token for authorization", {}],
  ["The token used to authenticate the request.", bearer],
])("a query token that is described as %j is the credential", async (description, more) => {
  const parameters = [parameter("token", "query", string, { description, required: true })];
  const { sent, input } = await connected(shop({ "GET /a": { operationId: "getA", parameters } }, more), { env });
  expect(input("get_a").properties).toEqual({});
  expect((await sent("get_a")).url).toBe("/a?token=secret-key-1");
});

test.each([
  [{ "GET /a": { parameters: [parameter("token", "query", string, { description: "The next page's token." })] } }, {}],
  [{ "POST /keys/revoke": post("revokeKey", { api_key: string }) }, {}],
  [{ "POST /mailers": post("addMailer", { api_key: string }), "GET /mailers": {} }, bearer],
])("what an operation acts on stays an argument: %j", async (operations, more) => {
  const { catalog } = await builtSoundly(shop(operations, more));
  expect(catalog.tools.flatMap(({ input }) => Object.keys(input.properties))).toContainEqual(
    expect.stringMatching(/key|token/),
  );
});
