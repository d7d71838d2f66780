import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildClientSchema, buildSchema, parse, validate } from "graphql";
import { expect, test } from "vitest";
import { createReach } from "../../runtime/index.js";
import { corpus, corpusFolders, generateAndCheck } from "./checks.js";

function schemaIn(folder) {
  const files = readdirSync(folder).filter((file) => /\.(graphqls?|json)$/.test(file));
  const text = files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
  return files[0].endsWith(".json")
    ? buildClientSchema(JSON.parse(text).data, { assumeValid: true })
    : buildSchema(text, { assumeValid: true });
}

/** These are for a router, and are no tools. */
const FEDERATION_FIELDS = ["Query._entities", "Query._service"];

test.each(corpusFolders("graphql"))("%s accounts for every root field, with valid documents", async (name) => {
  const folder = corpus(`graphql/${name}`);
  const { lock, stdout } = await generateAndCheck(folder);
  const schema = schemaIn(folder);
  const fields = ["Query", "Mutation", "Subscription"].flatMap((root) =>
    Object.keys(schema.getRootType(root.toLowerCase())?.getFields() ?? {}).map((field) => `${root}.${field}`),
  );
  const skipped = stdout.match(/(?<=^ {2})\w+\.\w+(?=: .*(subscription|file upload))/gm) ?? [];
  expect([...lock.tools.map(({ operation }) => operation), ...skipped].sort()).toEqual(
    fields.filter((field) => !FEDERATION_FIELDS.includes(field)).sort(),
  );
  expect(lock.tools.flatMap(({ binding }) => validate(schema, parse(binding.document)))).toEqual([]);

  const reach = createReach({ catalog: lock, store: ":memory:" });
  const sizes = (await reach.list({})).map(({ input }) => Buffer.byteLength(JSON.stringify(input)));
  await reach.close();
  expect(Math.max(...sizes)).toBeLessThanOrEqual(8192);
});
