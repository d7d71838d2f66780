// What GitHub's tools cost a model: name, description and input schema as JSON, in o200k tokens.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { createReach } from "../../dist/runtime/index.js";
import { importSource } from "../../scripts/import-source.js";
import { githubSpec, peer } from "./support.js";

const { build } = await importSource("generator/build/build.ts");

const { countTokens } = createRequire(peer("."))("gpt-tokenizer/encoding/o200k_base");
const { getToolsFromOpenApi } = await import(pathToFileURL(peer("openapi-mcp-generator/dist/api.js")));

const cost = (tools, key) =>
  countTokens(
    JSON.stringify(tools.map((tool) => ({ name: tool.name, description: tool.description, inputSchema: tool[key] }))),
  );

const { catalog } = await build({ specs: githubSpec() });
const ours = cost(createReach({ catalog }).list({}, { all: true }), "input");
const theirs = cost(await getToolsFromOpenApi(githubSpec(), { dereference: true }), "inputSchema");
console.log(`Reach ${ours}; openapi-mcp-generator ${theirs}; ratio ${(ours / theirs).toFixed(2)}`);
