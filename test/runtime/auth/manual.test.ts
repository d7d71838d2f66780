import { load } from "js-yaml";
import { expect, test } from "vitest";
import { createReach } from "../../../runtime/index.js";
import { createGateway } from "../../../runtime/integrations/gateway/index.js";
import { openapi } from "../../generator/specs.js";
import { blocksOf } from "../../helpers/manual.js";
import { built } from "../../helpers/project.js";
import { SILENT } from "../integrations/support.js";

const yamlIn = (page) =>
  blocksOf(`docs/guides/${page}.md`).flatMap(({ language, text }) => (language === "yaml" ? text : []));

test.each([...yamlIn("auth"), ...yamlIn("connections")])("the manual's overrides generate: %j", async (text) => {
  const [name] = Object.keys(load(text).apis);
  const flows = { authorizationCode: { authorizationUrl: "/authorize", tokenUrl: "/token" } };
  const components = { securitySchemes: { oauth: { type: "oauth2", flows } } };
  const spec = openapi({ "GET /me": {} }, { components });
  expect((await built({ [`${name}.json`]: spec, "reach.overrides.yaml": text })).errors).toEqual([]);
});

test.each(yamlIn("signing-in"))("the manual's auth file starts a server: %j", async (text) => {
  const options = { publicUrl: "https://reach.example", env: { REACH_SIGN_IN_SECRET: "test-only" }, logger: SILENT };
  const gateway = createGateway(createReach(), { auth: load(text), ...options });
  const metadata = await gateway(new Request("https://reach.example/.well-known/oauth-protected-resource"));
  expect((await metadata.json()).authorization_servers).toEqual(["https://login.example"]);
});
