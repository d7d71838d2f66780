import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../helpers/project.js";
import { startUpstream } from "../helpers/upstream.js";

// A resolve hook does not see `require`, so the CommonJS cache is searched too.
const FORBIDDEN = String.raw`/node_modules\/(@grpc|protobufjs|graphql)\/|dist\/runtime\/(grpc|graphql)\//`;
// The generator is bundled, and a comment in each chunk names its sources.
const READER = String.raw`/^\/\/ generator\/(proto|graphql)\/(?!(find|outline|imports)\.ts)/m`;
const FILES = {
  "hooks.mjs": `export async function resolve(name, context, next) {
    const found = await next(name, context);
    if (${FORBIDDEN}.test(found.url)) throw new Error("Loaded " + found.url);
    return found;
  }
  export async function load(url, context, next) {
    const loaded = await next(url, context);
    if (${READER}.test(String(loaded.source))) throw new Error("Loaded " + url);
    return loaded;
  }`,
  "guard.mjs": `import { createRequire, register } from "node:module";
    register("./hooks.mjs", import.meta.url);
    process.on("exit", () => {
      if (Object.keys(createRequire(import.meta.url).cache).some((path) => ${FORBIDDEN}.test(path))) process.exitCode = 9;
    });`,
  "specs/pets.yaml": { openapi: "3.1.0", paths: { "/pets": { get: {} } } },
};

test("a project with only OpenAPI tools loads no gRPC or GraphQL code, to generate or to call", async () => {
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  const user = project(FILES);
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(user.cwd)}/guard.mjs`, REACH_PETS_URL: upstream.url };
  expect(await user.reachGen("specs", env)).toMatchObject({ status: 0 });
  expect(await user.reach("call", "list_pets", "{}", env)).toMatchObject({ status: 0 });
  expect(upstream.requests).toHaveLength(1);

  user.write({ "specs/more.graphql": "type Query { a: Int }" });
  expect((await user.reachGen("specs", env)).stderr).toContain("Loaded file:");
});
