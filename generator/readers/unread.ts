import { basename, extname } from "node:path";
import { attempt, type Problem } from "../support/problems.js";
import { DATA_FILE, isReachFile, SPEC_FILE } from "../support/source/kinds.js";
import { readStart, type Workspace } from "../support/source/workspace.js";

/** Formats that describe an API and that Reach does not read, by a sign near their start or by their extension. */
const OTHER_FORMATS: readonly [name: string, sign: RegExp][] = [
  ["a Postman collection", /"_postman_id"\s*:|schema\.(get)?postman\.com\//],
  ["a Google Discovery document", /"discoveryVersion"\s*:|"discovery#restDescription"/],
  ["an Insomnia export", /"__export_format"\s*:|^type: collection\.insomnia\.rest/m],
  ["an AsyncAPI document", /(^|"\s*,\s*|\{\s*)"?asyncapi"?\s*:\s*["']?\d/m],
  ["an OpenRPC document", /"openrpc"\s*:\s*"\d/],
  ["a Smithy model", /"smithy"\s*:\s*"\d|^\$version:\s*"\d/m],
  ["a Swagger 1 document", /^\W*swaggerVersion["']?\s*:\s*["']?1|[,{]\s*"swaggerVersion"\s*:\s*"1/m],
  ["a WADL document", /xmlns(:\w+)?="http:\/\/(wadl\.dev\.java\.net|research\.sun\.com\/wadl)\//],
  ["an OData metadata document", /<edmx:Edmx\b/],
  ["a TypeSpec source", /^import "@typespec\//m],
  ["a RAML document", /^#%RAML /],
  ["an API Blueprint", /^FORMAT: 1A/],
];

const OPENAPI_START = /^(\{\s*)?["']?(openapi|swagger)["']?\s*:\s*["']?\d/m;
const PROSE_FILE = /\.(md|mdx|rst|adoc|html?)$/i;
const SNIFFED_BYTES = 4096;

function whyUnread(file: string, workspace: Workspace): string | undefined {
  if (isReachFile(file) || (SPEC_FILE.test(file) && !DATA_FILE.test(file))) return undefined;
  const stem = basename(file, extname(file));
  if (!SPEC_FILE.test(file) && SPEC_FILE.test(stem) && !PROSE_FILE.test(file)) {
    return `Its name ends in ${extname(file)}. If it is a spec, rename it ${stem}.`;
  }
  if (PROSE_FILE.test(file)) return undefined;
  // Exporters that sort their keys put the sign anywhere.
  const text = DATA_FILE.test(file) ? workspace.text(file) : readStart(file, SNIFFED_BYTES).toString();
  const [format] = OTHER_FORMATS.find(([, sign]) => sign.test(text)) ?? [];
  if (format) return `It is ${format}, which Reach does not read. Convert it to OpenAPI.`;
  return !DATA_FILE.test(file) && OPENAPI_START.test(text)
    ? "It looks like OpenAPI. End its name in .json or .yaml."
    : undefined;
}

/** The files that were probably meant as specs, and why each is not read. `read` has the paths of those that are. */
export function unreadFiles(workspace: Workspace, read: readonly string[]): Problem[] {
  return workspace.files.flatMap((file) => {
    const message = read.includes(file) ? undefined : attempt([], () => whyUnread(file, workspace));
    return message === undefined ? [] : { at: { file }, message };
  });
}
