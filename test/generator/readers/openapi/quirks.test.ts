import { describe, expect, test } from "vitest";
import { builtSoundly, connected } from "../../../helpers/project.js";
import { body, object, parameter, ref, shop, string, withBody } from "../../specs.js";

const required = { required: true };

describe("effects", () => {
  test.each([
    ["GET /#Action=DeleteShelf", { operationId: "GET_DeleteShelf" }, "destructive"],
    ["GET /?Action=PurchaseShelf", { operationId: "GET_PurchaseShelf" }, "write"],
    ["GET /?Action=DescribeShelves", { operationId: "GET_DescribeShelves" }, "read"],
    ["GET /shelves/delete/{id}", {}, "destructive"],
    ["POST /shelves/delete/{id}", {}, "destructive"],
    ["GET /shelves/create/{name}", {}, "write"],
    ["GET /shelves/set/{id}", {}, "read"],
    ["GET /generate/{kind}", { summary: "Generate a label" }, "read"],
    ["GET /deleteshelf", { summary: "<p>Deletes a shelf</p>" }, "destructive"],
    ["GET /shelves/{id}/addBook/{book}", { summary: "Add a book" }, "write"],
    ["GET /settings", { summary: "Set of preferences" }, "read"],
    ["GET /shelves/{id}", { summary: "Remove a shelf" }, "destructive"],
  ])("%s %j is %s", async (operation, more, effect) => {
    const { catalog } = await builtSoundly(shop({ [operation]: more }));
    expect(catalog.tools[0].effect).toBe(effect);
  });

  test("an action under two methods is named after the action", async () => {
    const { names } = await builtSoundly(
      shop({
        "GET /#Action=AddTags": { operationId: "GET_AddTags" },
        "POST /#Action=AddTags": { operationId: "POST_AddTags" },
      }),
    );
    expect(names).toEqual(["add_tags_via_get", "add_tags_via_post"]);
  });
});

describe("keys that are declared as parameters", () => {
  const everywhere = (parameters, more = {}, overrides?) =>
    shop({ "GET /books": { parameters }, "GET /shelves": { parameters } }, more, overrides);
  const key = parameter("api_key", "query", string, required);
  const bearer = { components: { securitySchemes: { user: { type: "http", scheme: "bearer" } } } };

  test("with no scheme, the key is the API's token and no argument", async () => {
    const { sent, input } = await connected(everywhere([key]), { env: { REACH_SHOP_TOKEN: "k1" } });
    expect(input("list_books").properties).toEqual({});
    const request = await sent("list_books");
    expect([request.url, request.headers.authorization]).toEqual(["/books?api_key=k1", undefined]);
  });

  test("a required key that is not set is named", async () => {
    const { invoke } = await connected(everywhere([key]));
    expect((await invoke("list_books")).error.message).toContain("must set REACH_SHOP_TOKEN.");
  });

  test.each([
    ["a scheme", [key], bearer],
    ["an Authorization parameter", [key, parameter("Authorization", "header")], {}],
  ])("beside %s, it has a variable of its own", async (_, parameters, more) => {
    const env = { REACH_SHOP_TOKEN: "t1", REACH_SHOP_API_KEY_TOKEN: "k1" };
    const { sent } = await connected(everywhere(parameters, more), { env });
    expect(await sent("list_books")).toMatchObject({
      url: "/books?api_key=k1",
      headers: { authorization: "Bearer t1" },
    });
  });

  test("optional ones need not be set", async () => {
    const optional = [
      parameter("access_token", "query"),
      parameter("key", "query", string, { description: "API key." }),
    ];
    const { sent, input } = await connected(everywhere(optional, bearer), { env: { REACH_SHOP_TOKEN: "t1" } });
    expect(input("list_books").properties).toEqual({});
    expect(await sent("list_books")).toMatchObject({ url: "/books", headers: { authorization: "Bearer t1" } });
  });

  test("a key that an operation acts on stays an argument", async () => {
    const { input } = await builtSoundly(shop({ "GET /books": {}, "POST /keys/revoke": { parameters: [key] } }));
    expect(input("revoke_keys").required).toEqual(["api_key"]);
  });

  test("overrides that deal with the key decide", async () => {
    const kept = await builtSoundly(everywhere([key], {}, "defaults: { params: { api_key: { sensitive: true } } }"));
    expect(kept.input("list_books").required).toEqual(["api_key"]);
    const replaced = await builtSoundly(everywhere([key], {}, "auth: { header: X-Key, replaces: api_key }"));
    expect(replaced.input("list_books").properties).toEqual({});
  });

  test("two schemes that are listed as alternatives are both sent where both parameters are required", async () => {
    const scheme = (name) => ({ type: "apiKey", in: "query", name });
    const specs = everywhere(
      [parameter("app", "query", string, required), parameter("pass", "query", string, required)],
      {
        components: { securitySchemes: { app: scheme("app"), pass: scheme("pass") } },
        security: [{ app: [] }, { pass: [] }],
      },
    );
    const { sent } = await connected(specs, { env: { REACH_SHOP_TOKEN: "a1", REACH_SHOP_PASS_TOKEN: "p1" } });
    expect((await sent("list_books")).url).toBe("/books?app=a1&pass=p1");
  });
});

describe("requests", () => {
  const get = (path, ...parameters) => shop({ [`GET ${path}`]: { operationId: "getIt", parameters } });
  const post = (requestBody) => shop({ "POST /things": { operationId: "createThing", requestBody } });

  test("a path parameter with an empty schema takes no object or list", async () => {
    const { sent, invoke } = await connected(get("/a/{id}", parameter("id", "path", {})));
    for (const id of [{ a: 1 }, ["a", 1]])
      expect((await invoke("get_it", { id })).error.code).toBe("invalid_arguments");
    for (const id of ["x", 7]) expect((await sent("get_it", { id })).url).toBe(`/a/${id}`);
  });

  test("placeholders anywhere in a path's query are filled", async () => {
    const { sent } = await connected(get("/a?{word}=1&q=tag:{tag}&v=2", parameter("word", "path")));
    expect((await sent("get_it", { word: "w", tag: "a&b" })).url).toBe("/a?q=tag:a%26b&v=2&word=w");
  });

  test("a required Accept parameter selects its kind of JSON", async () => {
    const type = "application/vnd.shop.v2+json";
    const { sent } = await connected(get("/a", parameter("accept", "header", { ...string, default: type }, required)));
    expect((await sent("get_it")).headers.accept).toBe(type);
  });

  test("a header that the client writes itself is no argument", async () => {
    const { input } = await builtSoundly(get("/a", parameter("Expect", "header")));
    expect(input("get_it").properties).toEqual({});
  });

  test.each([
    [{ format: "date", enum: ["20240102"] }, "20240102"],
    [{ format: "date-time", example: "Tue, 02 Jan 2024 03:04:05 GMT" }, "Wed, 03 Jan 2024 03:04:05 GMT"],
    [{ format: "uuid", minLength: 64 }, "123e4567-e89b-42d3-a456-426614174000"],
    [{ minLength: 9, maxLength: 2 }, "abc"],
  ])("a schema that contradicts itself, %j, takes %s", async (more, value) => {
    const { sent } = await connected(withBody(object({ value: { ...string, ...more } })));
    expect((await sent("create_thing", { value })).json()).toEqual({ value });
  });

  test("a placeholder for an example leaves the format checked", async () => {
    const { invoke } = await connected(withBody(object({ day: { ...string, format: "date", example: "YYYY-MM-DD" } })));
    expect((await invoke("create_thing", { day: "soon" })).error.code).toBe("invalid_arguments");
  });

  test("a read-only field cannot be sent as a further field", async () => {
    const schemas = { Base: object({ id: { ...string, readOnly: true }, name: string }) };
    const { sent, invoke } = await connected(
      withBody({ allOf: [ref("Base")], additionalProperties: true }, { schemas }),
    );
    expect((await invoke("create_thing", { extra_fields: { id: "1" } })).error.message).toContain('the key "id"');
    expect((await sent("create_thing", { extra_fields: { size: 1 } })).json()).toEqual({ size: 1 });
  });

  test("text of any media type is sent without quotes", async () => {
    const { sent } = await connected(post(body(string, "*/*")));
    expect((await sent("create_thing", { body: { text: "a,b", content_type: "text/csv" } })).text).toBe("a,b");
  });

  test("a multipart body that is declared as text takes its parts", async () => {
    const { sent } = await connected(post(body(string, "multipart/form-data")));
    expect((await sent("create_thing", { body: { title: "T" } })).text).toContain('name="title"\r\n\r\nT\r\n');
  });

  test("Amazon's JSON media type gives fields", async () => {
    const { sent } = await connected(post(body(object({ name: string }), "application/x-amz-json-1.1")));
    expect((await sent("create_thing", { name: "n" })).text).toBe('{"name":"n"}');
  });
});

test("the numbers inside a default in YAML stay numbers", async () => {
  const weights = "{ type: array, items: { type: number }, default: [1.0, 0.50] }";
  const parameters = `[{ name: weights, in: query, schema: ${weights} }]`;
  const { catalog } = await builtSoundly({
    "a.yaml": `{ openapi: 3.1.0, paths: { /a: { get: { parameters: ${parameters} } } } }`,
  });
  expect(catalog.tools[0].input.properties.weights.default).toEqual([1, 0.5]);
});
