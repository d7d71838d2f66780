import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { connected } from "../../../helpers/project.js";
import { ADA, answering, ISSUE, tracker, trackerSpecs } from "./harness.js";

const SEEN = { id: "1", title: "Crash", state: "OPEN", createdAt: null, tag: null };

test("a call is a POST to the URL as it is, with the arguments as variables", async () => {
  const { sent, upstream } = await answering(
    200,
    { data: { team: null } },
    { env: { REACH_TRACKER_TOKEN: "s3cret-token" } },
  );
  const request = await sent("get_team", '{"slug": "a\\") { x }", "big": 9007199254740993}');
  expect(request).toMatchObject({ method: "POST", url: "/" });
  expect(request.headers).toMatchObject({
    accept: "application/graphql-response+json, application/json;q=0.9",
    "content-type": "application/json",
    authorization: "Bearer s3cret-token",
  });
  expect(request.json().query).toBe("query team($big: Long, $slug: Slug!) { team(big: $big, slug: $slug) }");
  expect(request.text).toContain('"variables":{"slug":"a\\") { x }","big":9007199254740993}');
  expect(upstream.requests).toHaveLength(1);
});

test("the result is the field's value, and an argument that is left out has the schema's default", async () => {
  const { invoke } = await tracker({ issue: ({ locale }) => ({ ...ISSUE, title: locale }) });
  expect(await invoke("get_issue", { id: 1 })).toMatchObject({ ok: true, data: { ...SEEN, title: "en" } });
});

test("null is sent, and is not the same as leaving a field out", async () => {
  const inputs = [];
  const { invoke } = await tracker({ issueCreate: ({ input }) => inputs.push({ ...input }) && { userErrors: [] } });
  await invoke("create_issue", { input: { title: "a", note: null } });
  await invoke("create_issue", { input: { title: "b" } });
  expect(inputs).toStrictEqual([{ title: "a", note: null }, { title: "b" }]);
});

test("members of a union keep their own names for clashing fields, and match the output schema", async () => {
  const { invoke, output } = await tracker({ search: [ISSUE, ADA] });
  const { data } = await invoke("search", { text: "a" });
  expect(data).toEqual([{ __typename: "Issue", ...SEEN }, ADA]);
  expect(new Ajv2020({ strict: false }).validate(output("search"), data)).toBe(true);
});

describe("Relay connections", () => {
  const issues = ({ first, last, after }) => ({
    edges: [{ node: { ...ISSUE, id: after ?? "start", title: `${first} ${last}` } }],
    pageInfo: { hasNextPage: !after, endCursor: "c1" },
  });

  test("page, even through a shape that hides the cursor", async () => {
    const { invoke } = await tracker({ issues }, { tools: { issues: { result_shape: { ids: "edges[].node.id" } } } });
    const first = await invoke("list_issues", { first: 1 });
    expect(first).toMatchObject({ data: { ids: ["start"] }, next_page: { first: 1, after: "c1" } });
    const second = await invoke("list_issues", first.next_page);
    expect([second.data, second.next_page]).toEqual([{ ids: ["c1"] }, undefined]);
  });

  test.each([
    [{}, "20 undefined"],
    [{ last: 3 }, "undefined 3"],
    [{ before: "c" }, "undefined 20"],
  ])("always have a size: %j", async (args, sizes) => {
    const { invoke } = await tracker({ issues });
    expect((await invoke("list_issues", args)).data.edges[0].node.title).toBe(sizes);
  });

  test("inside a result say when they are not whole", async () => {
    const comments = ({ first }) => ({ nodes: [{ body: `of ${first}` }], pageInfo: { hasNextPage: true } });
    const tools = { issue: { result_shape: { said: "comments.nodes[].body" } } };
    const { invoke } = await tracker({ issue: { ...ISSUE, comments } }, { tools });
    expect(await invoke("get_issue", { id: "1" })).toMatchObject({
      data: { said: ["of 50"] },
      errors: ["comments has more items than are shown."],
    });
  });
});

describe("@oneOf", () => {
  test.each([[{ id: "1", name: "Ada" }], [{}], [{ id: null }]])("refuses %j before sending", async (by) => {
    const { invoke, requests } = await tracker({ user: ADA });
    expect((await invoke("get_user", { by })).error.code).toBe("invalid_arguments");
    expect(requests).toEqual([]);
  });

  test("holds for fields that an override lifts out", async () => {
    const { invoke, requests } = await tracker({ user: ADA }, { tools: { user: { expose: ["by.id", "by.name"] } } });
    expect((await invoke("get_user", { id: "1", name: "Ada" })).error.message).toBe(
      "by takes exactly one field, but it has id and name.",
    );
    expect((await invoke("get_user", {})).error.code).toBe("invalid_arguments");
    expect(requests).toEqual([]);
    expect((await invoke("get_user", { name: "Ada" })).data.id).toBe("u1");
  });
});

test("an input that contains itself is checked at any depth", async () => {
  const { invoke } = await tracker({ issues: { edges: [], pageInfo: { hasNextPage: false } } });
  const nested = (state) => ({ filter: { and: [{ not: { and: [{ not: { state } }] } }] } });
  expect((await invoke("list_issues", nested("OPEN"))).ok).toBe(true);
  expect((await invoke("list_issues", nested("SHUT"))).error.message).toContain("filter.and[0].not.and[0].not.state");
});

test("an owner is looked up by a path that the look-up's own result leaves out", async () => {
  const tools = {
    issue: { result_shape: ["title"] },
    issueDelete: { resource_policy: { param: "id", owner: { tool: "get_issue", path: "author.id" } } },
  };
  const { invoke } = await tracker({ issue: ISSUE, issueDelete: true }, { tools });
  expect((await invoke("delete_issue", { id: "1" }, { user_id: "u2" })).error.code).toBe("denied");
  expect((await invoke("delete_issue", { id: "1" }, { user_id: "u1" })).data).toBe(true);
  expect((await invoke("get_issue", { id: "1" })).data).toEqual({ title: "Crash" });
});

describe("errors in a reply", () => {
  const fail = (message) => () => {
    throw new Error(message);
  };

  test("come with partial data", async () => {
    const { invoke } = await tracker({ issue: { ...ISSUE, tag: fail("No access.") } });
    expect(await invoke("get_issue", { id: "1" })).toMatchObject({ ok: true, data: SEEN, errors: ["tag: No access."] });
  });

  test("are the failure where there is no data", async () => {
    const { invoke } = await answering(200, { errors: [{ message: "Too complex.", extensions: { code: "COST" } }] });
    expect((await invoke("get_issue", { id: "1" })).error).toMatchObject({
      code: "upstream_error",
      message: "The upstream reported an error: Too complex. (COST).",
    });
  });

  test("carry neither a stack trace nor the credential", async () => {
    const errors = [{ message: "Bad token s3cret-token.", extensions: { stacktrace: ["at /srv/app.js"] } }];
    const { invoke } = await answering(400, { errors }, { env: { REACH_TRACKER_TOKEN: "s3cret-token" } });
    const text = JSON.stringify(await invoke("get_issue", { id: "1" }));
    expect(text).toContain("HTTP 400: Bad token [redacted].");
    expect(text).not.toMatch(/s3cret|srv/);
  });

  test("may say that a rate limit was met", async () => {
    const { invoke } = await answering(200, { errors: [{ message: "Slow down.", type: "RATE_LIMITED" }] });
    expect((await invoke("get_issue", { id: "1" })).error.retryable).toBe(true);
  });

  const at = (path, message, code) => ({
    data: { issueDelete: null },
    errors: [{ message, path, extensions: { code } }],
  });
  test.each([
    ["upstream_error", 200, at(["issueDelete"], "permission denied for table todo")],
    ["upstream_error", 200, at(["issueDelete"], "No.", "FORBIDDEN")],
    ["upstream_error", 200, { errors: [{ message: 'Cannot query field "x" on type "Mutation".' }] }],
    ["upstream_error", 400, { errors: [{ message: "Bad." }] }],
    ["upstream_error", 401, "Sign in."],
    ["outcome_unknown", 200, at(["issueDelete"], "The mail server is down.")],
    ["outcome_unknown", 200, at(["issueDelete"], "permission denied", "INTERNAL_SERVER_ERROR")],
    ["outcome_unknown", 200, at(["issueDelete", "author"], "No.", "FORBIDDEN")],
    ["outcome_unknown", 400, at(["issueDelete"], "Oops.")],
    ["outcome_unknown", 200, { data: { issueDelete: false }, errors: [{ message: "Oops.", path: ["issueDelete"] }] }],
    ["outcome_unknown", 200, { errors: [{ message: "Request timed out." }] }],
    ["outcome_unknown", 502, { errors: [{ message: "Forbidden." }] }],
    ["outcome_unknown", 200, "<html>Sign in</html>"],
    ["outcome_unknown", 200, { data: {} }],
  ])("make a mutation %s: %i %j", async (code, status, body) => {
    const { invoke, requests } = await answering(status, body);
    expect((await invoke("delete_issue", { id: "1" })).error.code).toBe(code);
    expect(requests).toHaveLength(1);
  });
});

describe("a mutation's own result", () => {
  const userErrors = [{ field: ["input", "title"], message: "Too short." }];
  const failure = (message) => ({ code: "upstream_error", message: `The upstream reported a failure: ${message}` });

  test("fails by its error list, whatever the shape keeps", async () => {
    const tools = { issueCreate: { result_shape: { id: "issue.id" } } };
    const { invoke } = await tracker({ issueCreate: { userErrors } }, { tools });
    expect((await invoke("create_issue", { input: { title: "a" } })).error).toMatchObject(
      failure("input.title: Too short."),
    );
  });

  test("fails by a false success", async () => {
    const { invoke } = await tracker({ issueArchive: { success: false, message: "Locked." } });
    expect((await invoke("archive_issue", { id: "1" })).error).toMatchObject(failure("Locked."));
  });

  test("fails by being an error type, whatever the shape keeps", async () => {
    const userRename = ({ name }) => (name === "Ada" ? ADA : { __typename: "NameTakenError", message: "Taken." });
    const { invoke } = await tracker({ userRename }, { tools: { userRename: { result_shape: ["name"] } } });
    expect((await invoke("rename_user", { name: "Bo" })).error).toMatchObject(failure("Taken. (NameTakenError)."));
    expect((await invoke("rename_user", { name: "Ada" })).data).toEqual({ name: "Ada" });
  });

  test("leaves doubt where some items went through", async () => {
    const { invoke } = await tracker({ issueBulkClose: ({ ids }) => ({ count: ids.length - 1, errors: userErrors }) });
    expect((await invoke("bulk_close_issue", { ids: ["1"] })).error.code).toBe("upstream_error");
    expect((await invoke("bulk_close_issue", { ids: ["1", "2"] })).error.code).toBe("outcome_unknown");
  });

  test("is checked in a hand-written operation that forgot to ask", async () => {
    const files = {
      "open.graphql":
        "mutation OpenIssue($title: String!) { made: issueCreate(input: { title: $title }) { issue { id } } }",
    };
    const issueCreate = ({ input }) => (input.title === "a" ? { userErrors } : { issue: ISSUE, userErrors: [] });
    const { invoke } = await tracker({ issueCreate }, {}, files);
    expect((await invoke("open_issue", { title: "a" })).error).toMatchObject(failure("input.title: Too short."));
    expect((await invoke("open_issue", { title: "Crash" })).data).toEqual({
      made: { issue: { id: "1" }, userErrors: [] },
    });
  });
});

test("a redirect that would drop the request is not followed", async () => {
  const handler = (_, response) => response.writeHead(302, { location: "/elsewhere" }).end();
  const { invoke, requests } = await connected(trackerSpecs(), { handler });
  expect((await invoke("get_issue", { id: "1" })).ok).toBe(false);
  expect(requests).toHaveLength(1);
});
