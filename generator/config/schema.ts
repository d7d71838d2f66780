import { z } from "zod";
import { authSchema } from "./auth-schema.js";
import { RULES } from "./drift-rules.js";
import { LINT_RULES } from "./lint-rules.js";
import { toolSettings } from "./tool-schema.js";
import { count, headerName, headerValue, name, orEmpty, programKeys, text, url, variable } from "./value-schemas.js";

const tool = toolSettings.extend({ name: name.optional() });

const selectors = z
  .array(text)
  .describe('Operation ids, operations such as "GET /orders", or "tag:NAME"; * is a wildcard.');

const gitWord = text.regex(/^[^-\s\p{Cc}]\P{Cc}*$/u, "This cannot begin with a dash or a space, or hold a line break.");

const source = z.union([
  url,
  text.regex(/^(?!\w\w+:\/)/).describe("A file or folder, relative to this file."),
  z.strictObject({ url, token_env: variable.describe("A bearer token for this host alone.").optional() }),
  z.strictObject({
    git: gitWord.refine((address) => !/^\w+:\/\/[^/]*:[^/]*@/.test(address), "Keep credentials out of this file."),
    ref: text.regex(/^\w[\w./@+-]*$/, "Give a branch, a tag or a whole commit id.").optional(),
    paths: z
      .union([text, z.array(text).min(1)])
      .describe("Files or folders; * is a wildcard.")
      .optional(),
  }),
  z.strictObject({ graphql: url.describe("An endpoint that answers introspection.") }),
  z.strictObject({ grpc: url.describe("A server with reflection. http:// is plain text.") }),
  z.strictObject({
    mcp: z
      .union([
        url,
        z.strictObject({ command: z.array(z.union([text, z.int().transform(String)])).min(1), ...programKeys }),
      ])
      .describe("An MCP server: its URL, or the program to start. Its tools are called there too."),
  }),
]);

const acceptable = Object.values(RULES).flatMap(({ id, mustFix }) => (mustFix ? [] : id));

const acceptance = z
  .strictObject({
    rule: z.enum([...acceptable, ...Object.keys(LINT_RULES)]),
    tool: text.describe("A tool's name; * is a wildcard. Default: every tool that the finding touches.").optional(),
    reason: text,
    id: text.describe("The finding's id in the drift report.").optional(),
    until: z.iso.date("Give a date such as 2030-01-31.").describe("The last day on which this holds.").optional(),
  })
  .refine(
    ({ rule, id, until }) => Object.hasOwn(LINT_RULES, rule) || (id ?? until) !== undefined,
    'Add the finding\'s "id" from the report, or a date "until". Without either, this would hide later changes too.',
  );

const api = z
  .strictObject({
    source: source.describe("Where `reach-gen pull` gets the spec."),
    spec: text.describe("The API whose spec this one shares, as staging shares production's."),
    base_url: url,
    origins: z.array(url).describe("Further origins that may receive this API's credentials."),
    variables: z.record(text, z.union([z.string(), z.number()])).describe("Values for the spec's server variables."),
    headers: z.record(headerName, z.union([headerValue, z.int(), z.boolean()])).describe("Sent with every request."),
    tls: z.strictObject({ ca: text, cert: text, key: text }).partial(),
    propagate_trace: z.boolean().describe("Send traceparent and tracestate to this API. Default: false."),
    auth: authSchema,
    scalars: z
      .record(text, z.union([z.enum(["string", "number", "integer", "boolean", "object"]), z.record(text, z.json())]))
      .describe("A type or a JSON Schema for each custom GraphQL scalar."),
    include: selectors,
    exclude: selectors,
    defaults: orEmpty(toolSettings).describe("For all tools of this API."),
    tools: orEmpty(z.record(text, z.union([z.null(), tool, z.array(tool).min(1)]))).describe(
      "By operation id or operation.",
    ),
  })
  .partial()
  .transform((written) => {
    const served = typeof written.source === "object" && "mcp" in written.source && written.source.mcp;
    return typeof served === "string" ? { ...written, base_url: written.base_url ?? served } : written;
  });

export const overridesSchema = z
  .strictObject({
    roles: z.record(
      text,
      z.strictObject({ permissions: z.array(text), data_scope: z.enum(["own", "team", "all"]).optional() }),
    ),
    rate_limit: z.strictObject({ global_per_minute: count, per_app: count, per_user: count }).partial(),
    circuit_breaker: z.strictObject({ error_threshold: count, window_seconds: count, open_ms: count }).partial(),
    output: z
      .strictObject({
        import_extension: z
          .enum(["js", "ts", "none"])
          .describe("How generated modules import each other. Default: js, or none in a Next.js app."),
      })
      .partial(),
    notify: z
      .union([
        z.strictObject({ url, secret_env: variable.optional() }),
        z.strictObject({ url_env: variable, secret_env: variable.optional() }),
      ])
      .describe("A webhook that is told of each new approval and each write in doubt."),
    accept: orEmpty(z.array(acceptance)).describe("Drift and lint findings that do not fail a check."),
    apis: orEmpty(z.record(text, orEmpty(api))),
  })
  .partial()
  .meta({ title: "reach.overrides.yaml" });

export type Overrides = z.output<typeof overridesSchema>;
export type Acceptance = z.output<typeof acceptance>;
export type Source = z.output<typeof source>;
export type ApiOverrides = z.output<typeof api>;
export type AuthOverrides = z.output<typeof authSchema>;
export type ToolOverrides = z.output<typeof tool>;

/** For editors. */
export function overridesJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(overridesSchema, { io: "input", target: "draft-7", reused: "ref" });
  return { ...schema, patternProperties: { "^x-": { description: "Ignored: a place for YAML anchors." } } };
}
