import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { build } from "../../../generator/build/build.js";
import { built, project, repository } from "../../helpers/project.js";
import { KINDS } from "../../runtime/transports/grpc/harness.js";

const fixture = (name) => readFileSync(repository(`test/fixtures/proto/${name}`));
const proto3 = (text) => `syntax = "proto3";\n${text}`;
const one = (text, overrides = {}) =>
  built({ "api.proto": proto3(text), "reach.overrides.yaml": { apis: { api: overrides } } });
const apisOf = ({ catalog, errors }) => [...errors, ...catalog.tools.map(({ api, name }) => `${api}.${name}`)];

test("each method is a tool or is skipped with a reason, and its options are used", async () => {
  const { tool, input, skipped, catalog } = await built({ "kinds.proto": KINDS });
  expect(catalog.tools.map(({ name, effect }) => `${name} ${effect}`)).toEqual([
    "get_length read",
    "get_thing read",
    "import_things write",
    "list_things read",
    "peek read",
    "save_thing write",
    "touch write",
  ]);
  expect(skipped).toEqual([
    "kinds.v1.Kinds/Chat: kinds.proto: It is a two-way stream, and a tool call sends one request.",
  ]);
  expect(tool("get_thing")).toMatchObject({
    operation: "kinds.v1.Kinds/GetThing",
    description: "Returns the thing that it is given.",
  });
  expect(tool("touch")).toMatchObject({ repeatable: true, deprecated: true });
  expect(tool("save_thing").repeatable).toBeUndefined();
  expect(tool("list_things").description).toContain("at most 100, from its first 10 s.");
  expect(input("peek")).toMatchObject({
    required: ["name"],
    properties: { name: { description: "Format: `things/*`." } },
  });

  const { properties, ...root } = input("get_thing");
  expect(Object.keys(root)).toEqual(["type", "additionalProperties", "$defs"]);
  expect(properties).toMatchObject({
    displayName: { type: "string", description: "What it is called." },
    big: { type: "string", format: "int64" },
    color: { enum: ["COLOR_UNSPECIFIED", "RED"], description: "RED: Like a tomato." },
    word: { description: "Not together with number." },
    at: { type: "string", format: "date-time", description: expect.stringContaining("RFC 3339") },
    odd_name: { deprecated: true },
  });
  expect(properties.anything).toEqual({ description: "Any JSON value." });
});

// Made by protoc: kinds.protoset with --include_source_info, and legacy.protoset with --include_imports.
test.each([
  ["kinds", ["kinds.proto"]],
  ["legacy", ["legacy.proto", "modern.proto"]],
])("protoc's descriptor set of %s gives the same catalog as its source, under any file name", async (name, files) => {
  const source = await built(Object.fromEntries(files.map((file) => [file, fixture(file)])));
  expect(source.names).not.toEqual([]);
  expect((await built({ [`${name}.bin`]: fixture(`${name}.protoset`) })).catalog).toEqual(source.catalog);
});

test.each([
  ["Users", "Get", "", "get_users read"],
  ["Auth", "UserList", 'post: "/list"', "list_users read"],
  ["Auth", "UserGrantRole", "", "grant_user_role write"],
  ["KV", "Range", "", "get_kv_range read"],
  ["S", "PollUpdate", 'get: "/u"', "poll_update read"],
  ["S", "RespondQueryTask", "", "respond_query_task write"],
  ["S", "GetOrCreateUser", "", "get_or_create_user write"],
  ["S", "CompareAndSwap", "", "compare_and_swap write"],
  ["S", "CheckIn", "", "check_in write"],
  ["S", "ExportData", "", "export_data write"],
  ["S", "DeleteUser", 'get: "/u"', "delete_user destructive"],
  ["S", "Forget", 'delete: "/u"', "forget destructive"],
])("%s.%s with {%s} is %s", async (service, method, http, expected) => {
  const { catalog } = await one(
    `service ${service} { rpc ${method}(M) returns (M) { option (google.api.http) = { ${http} }; } } message M {}`,
  );
  expect(catalog.tools.map(({ name, effect }) => `${name} ${effect}`)).toEqual([expected]);
});

test("output-only fields are no arguments, and an update with a mask needs only what it changes", async () => {
  const { input } = await one(`import "google/protobuf/field_mask.proto";
    service S { rpc CreateBook(Create) returns (Book); rpc UpdateBook(Update) returns (Book); }
    message Create { Book book = 1; }
    message Update { Book book = 1; google.protobuf.FieldMask update_mask = 2; }
    message Book {
      string name = 1 [(google.api.field_behavior) = OUTPUT_ONLY];
      string etched = 2 [(google.api.field_behavior) = OUTPUT_ONLY];
      string title = 3 [(google.api.field_behavior) = REQUIRED];
    }`);
  const book = (name) => [Object.keys(input(name).properties.book.properties), input(name).properties.book.required];
  expect(book("create_book")).toEqual([["title"], ["title"]]);
  expect(book("update_book")).toEqual([["name", "title"], undefined]);
});

test("page tokens give paging, and overrides may use a field's own name", async () => {
  const { tool } = await one(
    `service S { rpc ListBooks(Ask) returns (Page); }
    message Ask { string page_token = 1; string shelf_id = 2; } message Page { string next_page_token = 1; }`,
    { tools: { ListBooks: { params: { shelf_id: { value: "a" } } } } },
  );
  expect(tool("list_books")).toMatchObject({
    paging: { param: "pageToken", next: "nextPageToken" },
    arguments: { shelfId: { value: "a" } },
  });
});

test("descriptors are plain data, and only what the selected tools reach", async () => {
  const text = `package p; service S { rpc GetA(A) returns (A); rpc GetB(B) returns (B); }
    message A { repeated int64 the_ids = 7; E e = 2; } message B {} message Unused {} enum E { X = 0; }`;
  expect((await one(text, { include: ["GetA"] })).catalog.apis[0].protocols.grpc.descriptors).toEqual({
    "p.A": { fields: { e: { number: 2, type: "p.E" }, theIds: { number: 7, type: "int64", repeated: true } } },
    "p.E": { values: { X: 0 } },
  });
});

test("a type's name means the innermost declaration, never one inside another message", async () => {
  const { catalog } = await one(`package p; service S { rpc GetA(A) returns (A); }
    message A { message Inner { message Item { int32 wrong = 1; } } Item item = 1; } message Item { int32 right = 1; }`);
  expect(catalog.apis[0].protocols.grpc.descriptors["p.A"].fields.item.type).toBe("p.Item");
});

test("a long chain of messages does not overflow the stack", async () => {
  const chain = Array.from({ length: 3000 }, (_, index) => `message M${index} { M${(index + 1) % 3000} next = 1; }`);
  expect((await one(`service S { rpc GetM(M0) returns (M0); } ${chain.join("\n")}`)).names).toEqual(["get_m"]);
});

describe("files", () => {
  const service = (name, imported, type = "common.Id") =>
    proto3(`package ${name}; import "${imported}"; service S { rpc Get${name}(${type}) returns (${type}); }`);
  const COMMON = proto3("package common; message Id { string id = 1; }");

  test.each([
    ["beside it", "id.proto", "shop/id.proto"],
    ["from the API's folder", "common/id.proto", "shop/common/id.proto"],
    ["from SPECS", "shop/common/id.proto", "shop/common/id.proto"],
    ["from a vendored root", "common/id.proto", "shop/third_party/common/id.proto"],
    ["from a shared folder", "common/id.proto", "common/id.proto"],
    ["from a root above SPECS", "example.com/acme/common/id.proto", "shop/common/id.proto"],
  ])("an import is found %s", async (_, imported, path) => {
    const specs = { "shop/v1/shop.proto": service("Shop", imported), "shop/id.proto": COMMON, [path]: COMMON };
    if (path !== "shop/id.proto") delete specs["shop/id.proto"];
    expect(apisOf(await built(specs))).toEqual(["shop.get_shop"]);
  });

  test("one file as SPECS finds the imports beside it", async () => {
    const { cwd } = project({ "a.proto": service("A", "common/id.proto"), "common/id.proto": COMMON });
    expect(apisOf({ ...(await build({ specs: join(cwd, "a.proto") })), errors: [] })).toEqual(["a.get_a"]);
  });

  test("loose files and folders are an API each, even where one imports another", async () => {
    const specs = {
      "users.proto": service("Users", "id.proto"),
      "id.proto": COMMON,
      "orders/orders.proto": service("Orders", "users.proto"),
      "pets.yaml": { openapi: "3.1.0", paths: { "/pets": { get: {} } } },
    };
    const result = await built(specs);
    expect([apisOf(result), result.skipped]).toEqual([["orders.get_orders", "pets.list_pets", "users.get_users"], []]);
  });

  test("an imported mixin is served at the API's address, and any other imported service is skipped", async () => {
    const host = (name) => `option (google.api.default_host) = "${name}";`;
    const result = await built({
      "jobs/jobs.proto": proto3(`import "google/longrunning/operations.proto"; import "google/other.proto";
        service Jobs { ${host("jobs.example")} rpc CancelOperation(google.longrunning.M) returns (google.longrunning.M); }`),
      "google/longrunning/operations.proto": proto3(`package google.longrunning; message M {}
        service Operations { ${host("ops.example")} rpc GetOperation(M) returns (M); rpc CancelOperation(M) returns (M); }`),
      "google/other.proto": proto3("package google; message N {} service Other { rpc GetN(N) returns (N); }"),
    });
    expect(apisOf(result)).toEqual(["jobs.cancel_operation", "jobs.get_operation"]);
    expect(result.catalog.apis[0].origins).toEqual(["https://jobs.example"]);
    expect(result.skipped).toEqual([
      expect.stringMatching(/^google.Other\/GetN: .* Give it a folder of its own to make it an API.$/),
      expect.stringMatching(/^google.longrunning.Operations\/CancelOperation: .* Jobs has the same method.$/),
    ]);
  });

  test("a BOM and CRLF change nothing", async () => {
    const saved = await built({ "kinds.proto": `\ufeff${KINDS.replaceAll("\n", "\r\n")}` });
    expect(saved.catalog).toEqual((await built({ "kinds.proto": KINDS })).catalog);
  });
});

describe("bad input", () => {
  const SERVICE = "service S { rpc GetA(A) returns (A); }\n";

  test.each([
    [
      'import "gone.proto";\nmessage A {}',
      'api.proto:3:8: The import "gone.proto" is not among the specs. Add the file under that path.',
    ],
    [
      "message A {\n  string a = 1\n  string b = 2;\n}",
      expect.stringMatching(/^api.proto:5:3: Invalid proto: .*';' expected/),
    ],
    ["message A {\n  string a = 1;", "api.proto:4:1: Invalid proto: the file ends too early. Check the braces."],
    ["message A {\n  strng a = 1;\n}", 'api.proto:4:3: a has the unknown type "strng". Did you mean "string"?'],
    ["message B {}", expect.stringMatching(/^api.proto:2:13: GetA has the unknown type "A"/)],
    ["enum A { X = 0; }", 'api.proto:2:13: "A" is not a message.'],
    ["message A {\n  string a = 1;\n  string b = 1;\n}", "api.proto:5:12: Invalid proto: duplicate id 1 in Type A."],
    [
      "message A {\n  string a_b = 1;\n  string aB = 2;\n}",
      expect.stringMatching(/^api.proto:5:3: aB and a_b of A have the same/),
    ],
  ])("%j is located", async (text, message) => {
    expect((await one(SERVICE + text)).errors).toEqual([message]);
  });

  test("an unknown type stops only the methods that reach it", async () => {
    const { names, skipped } = await one(
      "service S { rpc GetA(A) returns (A); rpc GetB(B) returns (B); }\nmessage A {} message B { C c = 1; }\nmessage C { Gone g = 1; }",
    );
    expect([names, skipped]).toEqual([
      ["get_a"],
      [expect.stringMatching(/^S\/GetB: api.proto:4:13: g has the unknown type "Gone"/)],
    ]);
  });

  test("a descriptor set that is cut short is named", async () => {
    const { errors } = await built({ "kinds.protoset": fixture("kinds.protoset").subarray(0, 300) });
    expect(errors).toEqual([expect.stringMatching(/^kinds.protoset: This is not a whole descriptor set/)]);
  });
});
