import { expect, onTestFinished, test } from "vitest";
import { createReach } from "../../runtime/index.js";
import { corpus } from "../corpus/checks.js";
import { PRISM_FAULTS } from "./prism-faults.js";
import { generateCatalog } from "./support/generate.js";
import { startPrism } from "./support/prism.js";
import { sampleArguments } from "./support/sample.js";

/** Each tool is called with only what it requires, and again with everything down to this depth. */
const DEPTHS = [0, 4];

test.each([
  { name: "twilio", bodies: "forms", file: "twilio_api_v2010.json", count: 197, bad: "/2010-04-01/Accounts/x.json" },
  { name: "box", bodies: "JSON, patches and multipart", file: "openapi.json", count: 296, bad: "/users?limit=x" },
  {
    name: "forgejo",
    bodies: "Swagger's JSON and files",
    file: "swagger.v1.json",
    count: 506,
    bad: "/user/repos?page=x",
  },
])("Prism accepts the requests of $name: $bodies", async ({ name, file, count, bad }) => {
  const spec = corpus(`openapi/${name}/${file}`);
  const prism = await startPrism(spec);
  onTestFinished(prism.stop);
  const catalog = await generateCatalog(spec);
  const [api] = catalog.apis;
  const tools = catalog.tools.map((tool) => ({ ...tool, approval: "none" }));
  expect(tools).toHaveLength(count);
  const reach = createReach({
    store: ":memory:",
    catalog: { ...catalog, tools },
    urls: { [api.name]: prism.url },
    credentials: () => ({ token: "test-only-token", username: "reach", password: "test-only-pass" }),
  });
  onTestFinished(reach.close);

  const rejected = {};
  for (const tool of tools) {
    for (const depth of DEPTHS) {
      const result = await reach.call(tool, sampleArguments(tool, api.schemas, depth));
      expect(result.error, tool.operation).toBeUndefined();
    }
    const objections = [...new Set(prism.takeObjections())];
    if (objections.length > 0) rejected[tool.operation] = objections;
  }
  expect(rejected).toEqual(Object.assign({}, ...Object.values(PRISM_FAULTS[name] ?? {})));

  // Silence means something only if a wrong request is heard of.
  const authorization = name === "twilio" ? `Basic ${btoa("a:b")}` : "Bearer t";
  await (await fetch(prism.url + bad, { headers: { authorization } })).text();
  expect(prism.takeObjections()).toContainEqual(expect.stringMatching(/^Request (path|query) parameter/));
});
