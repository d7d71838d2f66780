import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { builtSoundly, opened, repository } from "../../helpers/project.js";

const fixture = (name) => readFileSync(repository(`test/fixtures/proto/${name}`));
const source = () => builtSoundly({ "rules.proto": fixture("rules.proto") });

test("protovalidate's rules are constraints, and a field whose zero breaks them is required", async () => {
  const { properties, required } = (await source()).input("create_user");
  expect(required).toEqual(["email", "name", "age", "id", "tags", "role", "address"]);
  expect(properties).toMatchObject({
    email: { format: "email" },
    name: { minLength: 2, maxLength: 20, pattern: "^[a-z]+$", description: "Must not be taken." },
    age: { minimum: 18, exclusiveMaximum: 150 },
    id: { pattern: "^0*[1-9][0-9]*$", description: "Must be greater than 0." },
    tags: { minItems: 1, uniqueItems: true, items: { pattern: "^t\\." } },
    labels: { maxProperties: 2, propertyNames: { maxLength: 3 }, additionalProperties: { enum: ["a", "b"] } },
    role: { enum: ["ROLE_ADMIN", "ROLE_USER"] },
    nickname: { minLength: 3 },
    code: { minLength: 4, maxLength: 4 },
    offset: { anyOf: [{ exclusiveMinimum: 5 }, { exclusiveMaximum: 1 }] },
  });
  expect(properties.legacy).toEqual({ type: "string" });
});

test("a call that breaks them is refused before it is sent, and a reply is not held to them", async () => {
  const { catalog, output } = await source();
  const { invoke } = opened(catalog, { url: "http://127.0.0.1:1", confirm: undefined });
  const valid = {
    email: "a@example.com",
    name: "ann",
    age: 18,
    id: "7",
    tags: ["t.a"],
    role: "ROLE_USER",
    address: {},
    phone: "1",
  };
  expect((await invoke("create_user", valid)).error.code).toBe("approval_required");
  for (const wrong of [{ name: "Ann" }, { age: 17 }, { id: "0" }, { tags: [] }, { offset: 3 }, { phone: undefined }])
    expect((await invoke("create_user", { ...valid, ...wrong })).error.code).toBe("invalid_arguments");
  expect(output("create_user").properties.name).toEqual({ type: "string" });
});

test("protoc's descriptor set gives the same tools", async () => {
  expect((await builtSoundly({ "rules.protoset": fixture("rules.protoset") })).catalog).toEqual(
    (await source()).catalog,
  );
});

test.each(["proto", "protoset"])("protoc-gen-validate's rules are read alike, from a %s", async (extension) => {
  const file = `older-rules.${extension}`;
  const { input, tool } = await builtSoundly({ [file]: fixture(file) });
  expect(input("create_user")).toMatchObject({
    required: ["name", "age", "address"],
    properties: { name: { minLength: 2 }, nickname: { minLength: 3 }, age: { minimum: 18 }, tags: { minItems: 1 } },
  });
  expect(tool("create_user").choices).toMatchObject([{ options: [["phone"], ["fax"]], required: true }]);
});
