import { createHmac } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getIntrospectionQuery } from "graphql";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createReach, type Reach } from "../../runtime/index.js";
import { startPostgres } from "./postgres.js";
import { generateCatalog } from "./support/generate.js";
import { installNpm } from "./support/install.js";
import { freePort, startServer } from "./support/process.js";

const SECRET = "test-only-secret";
const SETUP = `create role anon; create role writer; create schema app;
  create table app.todo (id serial primary key, title text not null unique, done boolean not null default false);
  insert into app.todo (title) values ('a'), ('b'), ('c');
  grant usage on schema app to anon, writer; grant select on app.todo to anon;
  grant all on app.todo, app.todo_id_seq to writer;`;
const specs = mkdtempSync(join(tmpdir(), "reach-specs-"));
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let server: Awaited<ReturnType<typeof startServer>>;
let writer: Reach;
let anonymous: Reach;

function signed(claims) {
  const body = [{ alg: "HS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${body}.${createHmac("sha256", SECRET).update(body).digest("base64url")}`;
}

const create = (reach, title) => reach.invoke({ tool_name: "create_todo", arguments: { input: { todo: { title } } } });
const titles = async () => (await postgres.query("select title from app.todo order by id")).map(({ title }) => title);

beforeAll(async () => {
  const modules = await installNpm("postgraphile");
  postgres = await startPostgres();
  await postgres.query(SETUP);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/graphql`;
  const args = `-c postgres://postgres@127.0.0.1:${postgres.port}/postgres -s app -n 127.0.0.1 -p ${port} --disable-graphiql --jwt-secret ${SECRET} --default-role anon`;
  server = await startServer(process.execPath, [join(modules, ".bin/postgraphile"), ...args.split(" ")], {
    readyUrl: url,
  });

  const body = JSON.stringify({ query: getIntrospectionQuery() });
  const introspection = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  writeFileSync(join(specs, "todos.json"), await introspection.text());
  const options = {
    catalog: await generateCatalog(specs),
    urls: { todos: url },
    store: ":memory:",
    confirm: () => true,
  };
  writer = createReach({ ...options, env: { REACH_TODOS_TOKEN: signed({ role: "writer", aud: "postgraphile" }) } });
  anonymous = createReach({ ...options, env: {} });
});

afterAll(async () => {
  await Promise.all([writer?.close(), anonymous?.close(), server?.stop()]);
  await postgres?.stop();
  rmSync(specs, { recursive: true });
});

test("a row is created", async () => {
  expect((await create(writer, "买菜")).data).toMatchObject({ todo: { title: "买菜", done: false } });
  expect(await titles()).toContain("买菜");
});

test("every row is reached by next_page", async () => {
  const pages = [];
  for (let args = { first: 2 }; args; ) {
    const { data, next_page } = await anonymous.invoke({ tool_name: "list_todos", arguments: args });
    pages.push(data.nodes.map(({ title }) => title));
    args = next_page;
  }
  expect(pages).toHaveLength(2);
  expect(pages.flat()).toEqual(await titles());
});

test("a mutation that is refused inside a 200 is a definite failure, with the server's reason", async () => {
  const before = await titles();
  const failure = (reason) => ({ code: "upstream_error", status: "200", message: expect.stringContaining(reason) });
  expect((await create(anonymous, "x")).error).toMatchObject(failure("permission denied for table todo"));
  expect((await create(writer, "a")).error).toMatchObject(failure("violates unique constraint"));
  expect(await titles()).toEqual(before);
});
