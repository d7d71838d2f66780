import { describe, expect, test } from "vitest";
import { summarise } from "../../../../generator/cli/summary.js";
import { built, connected } from "../../../helpers/project.js";
import { array, body, integer, object, parameter, ref, reply, shop, string, withBody } from "../../specs.js";

const get = (path, parameters, more = {}) => shop({ [`GET ${path}`]: { operationId: "getIt", parameters } }, more);
const name = (schema = string, more = {}) => [parameter("name", "path", schema, more)];
const BOOK = "shelves/a b/books/1:x";

describe("slashes in a path's value", () => {
  const forms = [
    ["grpc-gateway's pattern", get("/v1/{name}", name({ ...string, pattern: "shelves/[^/]+/books/[^/]+" }))],
    ["an anchored one", get("/v1/{name}", name({ ...string, pattern: "^shelves\\/[^/]+\\/books\\/[^/]+$" }))],
    ["one with stars", get("/v1/{name}", name({ ...string, pattern: "^shelves/[^/]*/books/[^/]*$" }))],
    ["a template", get("/v1/{name=shelves/*/books/*}", name())],
    ["an undeclared template", get("/v1/{name=shelves/**}", [])],
    ["a reserved expansion", get("/v1/{+name}", name())],
    ["a greedy placeholder", get("/v1/{name+}", name())],
    ["any text, at a gateway", get("/v1/{name}", name({ ...string, pattern: ".+" }))],
    ["a format in prose", get("/v1/{name}", name(string, { description: "Format: `shelves/{shelf}/books/{book}`." }))],
    ["Google's host", get("/v1/{name}", name(), { servers: [{ url: "https://library.googleapis.com/" }] })],
  ];

  test.each(forms)("%s keeps them, and never a dot segment", async (_, specs) => {
    const { sent, invoke, requests, names } = await connected(specs);
    expect((await sent(names[0], { name: BOOK })).url).toBe("/v1/shelves/a%20b/books/1%3Ax");
    for (const name of ["shelves/../books/1", "shelves/%2e%2e/books/1/..", "shelves//books/1"])
      expect((await invoke(names[0], { name })).error.code).toBe("invalid_arguments");
    expect(requests).toHaveLength(1);
  });

  test.each(forms.slice(0, 4))("%s keeps the value from the routes below", async (_, specs) => {
    const { invoke, names } = await connected(specs);
    expect((await invoke(names[0], { name: `${BOOK}/secrets` })).error.code).toBe("invalid_arguments");
  });

  test("a pattern for the id after a collection's name keeps them", async () => {
    const { sent } = await connected(
      get("/v1/{name}", name({ ...string, pattern: "^projects/[a-z][a-z0-9-]{0,9}/topics/[^/]+$" })),
    );
    expect((await sent("get_it", { name: "projects/p1/topics/t" })).url).toBe("/v1/projects/p1/topics/t");
  });

  test("Azure's scope is sent as it is, with or without its first slash", async () => {
    const { sent, invoke } = await connected(get("/{name}/roles", name(string, { "x-ms-skip-url-encoding": true })));
    for (const name of ["/subscriptions/1/a%20b", "subscriptions/1/a b"])
      expect((await sent("get_it", { name })).url).toBe("/subscriptions/1/a%20b/roles");
    expect((await invoke("get_it", { name: "a/%2E%2E/b" })).error.code).toBe("invalid_arguments");
  });

  test.each([
    ["no sign", get("/v1/{name}", name())],
    ["a pattern of one's own", get("/v1/{name}", name({ ...string, pattern: "^[a-z]+/[a-z]+$" }))],
    ["a plain id at Google", get("/v1/b/{name}", name(), { servers: [{ url: "https://storage.googleapis.com/" }] })],
  ])("with %s they are escaped", async (_, specs) => {
    expect((await (await connected(specs)).sent("get_it", { name: "a/b" })).url).toMatch(/\/a%2Fb$/);
  });
});

test("a quote in an OData literal is doubled", async () => {
  const { sent, names } = await connected(get("/Categories(name='{name}')", name()));
  expect((await sent(names[0], { name: "Kid's" })).url).toMatch(/^\/Categories\(name='Kid''s'\)$/);
});

test.each([{ info: { title: "PostgREST API" } }, { components: { parameters: { "rowFilter.todos.id": {} } } }])(
  "PostgREST's filters take an operator, whatever their column's type: %j",
  async (more) => {
    const parameters = [parameter("id", "query", { ...string, format: "uuid" }), parameter("age", "query", integer)];
    const { sent } = await connected(get("/todos", parameters, more));
    const id = "eq.123e4567-e89b-12d3-a456-426614174000";
    expect((await sent("get_it", { id, age: "gt.3" })).url).toBe(`/todos?id=${id}&age=gt.3`);
  },
);

describe("request types", () => {
  const offering = (method, content, overrides?) =>
    shop(
      { [`${method} /things`]: { operationId: "saveThing", requestBody: { required: true, content } } },
      {},
      overrides,
    );
  const patch = { schema: { type: "object" } };
  const PATCHES = {
    "application/json-patch+json": { schema: array({ type: "object" }) },
    "application/merge-patch+json": patch,
    "application/strategic-merge-patch+json": patch,
  };

  test("strategic merge is preferred, also to a locked type, and the summary says how to choose", async () => {
    const { sent, build } = await connected(offering("PATCH", PATCHES));
    expect((await sent("save_thing", { body: {} })).headers["content-type"]).toBe(
      "application/strategic-merge-patch+json",
    );
    expect(summarise(build).slice(-2)).toEqual([
      "save_thing will send application/strategic-merge-patch+json. The API also takes application/json-patch+json or application/merge-patch+json, with another meaning. To choose:",
      '  apis: { shop: { tools: { saveThing: { media_type: "application/json-patch+json" } } } }',
    ]);
    const { catalog: locked } = await built(offering("PATCH", { "application/merge-patch+json": patch }));
    const { tool } = await built(offering("PATCH", PATCHES), { locked });
    expect(tool("save_thing").binding.body.content_type).toContain("strategic");
  });

  test("media_type chooses for each tool of an operation, with that type's arguments", async () => {
    const overrides = `
      defaults: { media_type: application/merge-patch+json }
      tools: { saveThing: [{}, { name: edit_thing, media_type: application/json-patch+json }] }`;
    const { sent, build } = await connected(offering("PATCH", PATCHES, overrides));
    expect((await sent("save_thing", { body: {} })).headers["content-type"]).toBe("application/merge-patch+json");
    const edit = await sent("edit_thing", { body: [{ op: "remove" }] });
    expect([edit.headers["content-type"], edit.text]).toEqual(["application/json-patch+json", '[{"op":"remove"}]']);
    expect(summarise(build).join()).not.toContain("media_type");
  });

  test("a type that the operation does not take is an error", async () => {
    const { errors } = await built(offering("PATCH", PATCHES, "tools: { saveThing: { media_type: text/csv } }"));
    expect(errors).toEqual([
      expect.stringContaining("PATCH /things does not take text/csv. It takes application/json-patch+json"),
    ]);
  });

  test.each([
    [{ ...string, format: "binary" }, { text: "hi" }, /^multipart\/form-data/],
    [array({ ...string, format: "binary" }), [{ text: "hi" }], /^multipart\/form-data/],
    [{ ...string, contentMediaType: "image/png" }, { text: "hi" }, /^multipart\/form-data/],
    [string, "hi", /^application\/json/],
  ])("one schema under JSON, a form and multipart: %j", async (field, file, type) => {
    const media = { schema: object({ file: field }) };
    const types = ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"];
    const { sent, build } = await connected(offering("POST", Object.fromEntries(types.map((one) => [one, media]))));
    expect((await sent("save_thing", { file })).headers["content-type"]).toMatch(type);
    expect(summarise(build).join()).not.toContain("media_type");
  });
});

describe("XML bodies", () => {
  const schemas = {
    Pet: object(
      {
        id: { ...integer, xml: { attribute: true } },
        name: { ...string, xml: { name: "Name" } },
        photos: { ...array({ ...string, xml: { name: "url" } }), xml: { wrapped: true } },
        tags: array(ref("Tag")),
        note: { ...string, nullable: true, xml: { prefix: "n", namespace: "urn:notes" } },
        young: array(ref("Pet")),
      },
      ["name"],
      { xml: { name: "pet", namespace: "urn:pets" } },
    ),
    Tag: object({ lang: { ...string, xml: { attribute: true } }, text: { ...string, xml: { nodeType: "text" } } }, [], {
      xml: { name: "tag" },
    }),
    Ids: array({ ...integer, xml: { name: "id" } }),
  };
  const posting = (schema) =>
    shop({ "POST /pets": { operationId: "addPet", requestBody: body(schema, "application/xml") } }, { schemas });
  const START = '<?xml version="1.0" encoding="utf-8"?>';

  test("fields are written in the spec's order, as its xml objects say, and text stays text", async () => {
    const { sent } = await connected(posting(ref("Pet")));
    const args = {
      note: "x",
      tags: [{ lang: 'e"n', text: "a<b" }],
      photos: ["p", "q"],
      name: "</Name>&",
      id: 7,
      young: [{ name: "y" }],
    };
    const { text, headers } = await sent("add_pet", args);
    expect([headers["content-type"], text]).toEqual([
      "application/xml",
      `${START}<pet xmlns="urn:pets" id="7"><Name>&lt;/Name&gt;&amp;</Name><photos><url>p</url><url>q</url></photos>` +
        '<tag lang="e&quot;n">a&lt;b</tag><n:note xmlns:n="urn:notes">x</n:note><pet xmlns="urn:pets"><Name>y</Name></pet></pet>',
    ]);
    expect((await sent("add_pet", { name: "a", note: null })).text).toMatch(/<pet xmlns:xsi=.*xsi:nil="true"\/>/);
  });

  test("a list is a root with its items", async () => {
    const { sent } = await connected(posting(ref("Ids")));
    expect((await sent("add_pet", { body: [1, 2] })).text).toBe(`${START}<Ids><id>1</id><id>2</id></Ids>`);
  });

  test("a field that the spec does not name is refused", async () => {
    const { invoke } = await connected(posting(ref("Pet")));
    const { error } = await invoke("add_pet", { name: "a", tags: [{ "x><y": 1 }] });
    expect(error.message).toBe("tags[0].x><y is not a field of this type.");
  });

  test.each([string, object({ a: string }), object({ "a b": string }, [], { xml: { name: "root" } })])(
    "without usable names it is the document itself: %j",
    async (schema) => {
      expect((await (await connected(posting(schema))).sent("add_pet", { body: "<a/>" })).text).toBe("<a/>");
    },
  );
});

describe("advice to use base64", () => {
  const bytes = (description) => ({ ...string, format: "byte", description });
  const HINT = 'Give the plain text, which is encoded for you, or {"base64": "…"}';

  test.each([
    ["content must be base64 encoded", ""],
    ["The base64-encoded certificate.", "The certificate. "],
    ["The key (base64 encoded). At most 4 kB.", "The key. At most 4 kB. "],
    ["The message, encoded in base64.", "The message. "],
    ["The file, which must be Base64 encoded.", "The file. "],
  ])("is removed from bytes: %s", async (written, kept) => {
    const { input } = await built(withBody(object({ a: bytes(written) })));
    expect(input("create_thing").properties.a.description).toBe(kept + HINT);
  });

  test("is removed from a map of bytes, and corrected where it says more", async () => {
    const data = {
      type: "object",
      additionalProperties: bytes(),
      description: "Each is a base64 encoded string. 1 MB in base64 at most.",
    };
    const { input } = await built(withBody(object({ data })));
    expect(input("create_thing").properties.data.description).toBe(
      "Each is a string. 1 MB in base64 at most. The base64 step is done for you.",
    );
  });

  test("stays on plain text, which can be declared bytes", async () => {
    const requestBody = body(object({ content: { ...string, description: "content must be base64 encoded" } }));
    const operations = { "POST /files": { operationId: "createFile", requestBody } };
    const line = "tools: { createFile: { params: { content: { type: bytes } } } }";
    expect(summarise((await built(shop(operations))).build).at(-1)).toBe(`  apis: { shop: { ${line} } }`);
    const { sent, input, build } = await connected(shop(operations, {}, line));
    expect(input("create_file").properties.content.description).toBe(HINT);
    expect((await sent("create_file", { content: "值" })).json()).toEqual({ content: "5YC8" });
    expect(summarise(build).join()).not.toContain("base64");
  });
});

describe("a token's prefix", () => {
  const key = (description, header = "Authorization") => ({ type: "apiKey", in: "header", name: header, description });
  const secured = (securitySchemes) =>
    shop(
      { "GET /me": { operationId: "getMe", responses: reply(string) } },
      { components: { securitySchemes }, security: Object.keys(securitySchemes).map((one) => ({ [one]: [] })) },
    );
  const gitea = {
    AuthorizationHeaderToken: key('API tokens must be prepended with "token" followed by a space.'),
    SudoHeader: key("Sudo API request as the user provided as the key.", "Sudo"),
    TOTPHeader: key("Must be used in combination with BasicAuth.", "X-GITEA-OTP"),
  };

  test.each([
    [{ BearerToken: key("Bearer Token authentication") }, "t0ken", "Bearer t0ken"],
    [{ BearerToken: key() }, "Bearer t0ken", "Bearer t0ken"],
    [gitea, "t0ken", "token t0ken"],
    [{ Key: key("Your key, without Bearer.") }, "t0ken", "t0ken"],
  ])("is read from the scheme's name or prose: %j", async (schemes, REACH_SHOP_TOKEN, header) => {
    const { sent } = await connected(secured(schemes), { env: { REACH_SHOP_TOKEN } });
    expect((await sent("get_me")).headers.authorization).toBe(header);
  });

  test("where nothing gives it, the summary has the line that does", async () => {
    const specs = secured({ Key: key() });
    const line = summarise((await built(specs)).build).at(-1);
    const { sent, build } = await connected(
      { ...specs, "reach.overrides.yaml": line },
      { env: { REACH_SHOP_TOKEN: "t0ken" } },
    );
    expect((await sent("get_me")).headers.authorization).toBe("Bearer t0ken");
    expect(summarise(build).join()).not.toContain("prefix");
    const bare = await built({ ...specs, "reach.overrides.yaml": line.replace("Bearer ", "") });
    expect([bare.errors, summarise(bare.build).join().includes("prefix")]).toEqual([[], false]);
  });

  test("a header that only says whom to act as is no way to sign in", async () => {
    const { error } = await (await connected(secured(gitea))).invoke("get_me");
    expect(error.message.match(/REACH_\w+/g)).toEqual(["REACH_SHOP_TOKEN"]);
  });
});
