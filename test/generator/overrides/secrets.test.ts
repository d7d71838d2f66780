import { expect, test } from "vitest";
import { built, builtSoundly, connected } from "../../helpers/project.js";
import { array, body, object, ref, reply, shop, string } from "../specs.js";

const schemas = {
  Pin: { ...string, writeOnly: true },
  User: object(
    { name: string, pin: ref("Pin"), hash: { ...string, format: "password" }, keys: array(object({ pem: string })) },
    ["name", "pin"],
  ),
};
const users = (overrides?) =>
  shop(
    {
      "GET /user": { operationId: "getUser", responses: reply(ref("User")) },
      "PUT /user": { operationId: "putUser", requestBody: body(ref("User")), responses: reply(object({ id: string })) },
    },
    { schemas },
    overrides,
  );

test("a write-only field is marked and optional in a reply, and an ordinary argument in a request", async () => {
  const { output, input } = await builtSoundly(users());
  expect(output("get_user")).toMatchObject({
    properties: { pin: { writeOnly: true }, hash: { format: "password" } },
    required: ["name"],
  });
  expect(input("put_user").required).toEqual(["name", "pin"]);
  expect(JSON.stringify(input("put_user"))).not.toContain("writeOnly");
});

test("a model gets each kind of secret field masked", async () => {
  const user = { name: "Ann", pin: "pin-1234", hash: "hash-1234", keys: [{ pem: "pem-1234" }] };
  const handler = (_, response) => response.setHeader("content-type", "application/json").end(JSON.stringify(user));
  const { invoke } = await connected(users('tools: { getUser: { secret_fields: ["keys[].pem"] } }'), { handler });
  const result = await invoke("get_user");
  expect(result.data.name).toBe("Ann");
  expect(JSON.stringify(result)).not.toContain("1234");
});

test("a tool's secret fields add to the defaults that its reply has", async () => {
  const { tool } = await builtSoundly(
    users(`
      defaults: { secret_fields: [name], audit: metadata }
      tools: { getUser: { secret_fields: [hash, { path: data.token, unchecked: true }], audit: full } }`),
  );
  expect([tool("get_user").secret_fields, tool("get_user").audit]).toEqual([["name", "hash", "data.token"], undefined]);
  expect([tool("put_user").secret_fields, tool("put_user").audit]).toEqual([undefined, "metadata"]);
});

test("a secret field that the reply lacks stops generation", async () => {
  expect((await built(users("tools: { getUser: { secret_fields: [hsah] } }"))).errors).toEqual([
    expect.stringMatching(/^reach.overrides.yaml:3:\d+: The reply of GET \/user .*"hash"/),
  ]);
});

test("proto's debug_redact and INPUT_ONLY mark a field as secret", async () => {
  const { output, input } = await builtSoundly({
    "a.proto": `syntax = "proto3"; service S { rpc Put(M) returns (M); }
      message M { string a = 1 [debug_redact = true]; string b = 2 [(google.api.field_behavior) = INPUT_ONLY]; string c = 3; }`,
  });
  expect(Object.values(output("put_s").properties).map(({ writeOnly }) => writeOnly)).toEqual([true, true, undefined]);
  expect(input("put_s").properties.a.format).toBe("password");
});
