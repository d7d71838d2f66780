import { z } from "zod";
import { NAME_PATTERN } from "../../runtime/contract/names.js";
import { parsePath } from "../../runtime/path.js";
import { RULES } from "../drift/rules.js";
import { LINT_RULES } from "../lint/rules.js";

const text = z.string().min(1);
const count = z.int().positive();
const size = z.int().nonnegative();
const name = z.string().regex(NAME_PATTERN, "Use letters, digits and underscores, at most 64, and no digit first.");
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "Give the name of an environment variable, not its value.");
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "This is not a valid header name.");
const headerValue = z.string().regex(/^[ -~]*$/, "A header can hold only printable ASCII.");
const url = z
  .url({ protocol: /^https?$/, error: "Give a whole URL that begins with http:// or https://." })
  .refine((address) => !/^[^/]*\/\/[^/]*@/.test(address), "Keep credentials out of this file: use auth.");
const path = text.superRefine((value, context) => {
  try {
    parsePath(value);
  } catch (error) {
    context.addIssue({ code: "custom", message: (error as Error).message });
  }
});
/** A key with nothing under it is null in YAML. */
const orEmpty = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

export type ShapeOverride = string[] | { [key: string]: string | { path?: string; fields?: ShapeOverride } };

const resultShape: z.ZodType<ShapeOverride> = z.lazy(() =>
  z.union([
    z.array(path).min(1),
    z.record(text, z.union([path, z.strictObject({ path: path.optional(), fields: resultShape.optional() })])),
  ]),
);

const parameter = z
  .strictObject({
    name: name.describe("The name that the model uses."),
    description: text,
    required: z.boolean(),
    example: z.json(),
    enum: z
      .union([z.array(z.json()).min(1), z.record(text, z.json())])
      .describe("A list narrows the values; a map gives words to wire values."),
    value: z.json().describe("Always send this, and hide the argument."),
    from: path
      .regex(/^context\../, 'Begin with "context.", as in context.tenant_id.')
      .describe("Fill from the host's context."),
    hidden: z.boolean(),
    sensitive: z.boolean().describe("Mask the value in the audit."),
    format: text,
    pattern: text,
    minLength: size,
    maxLength: size,
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.number(),
    exclusiveMaximum: z.number(),
    multipleOf: z.number().positive(),
    minItems: size,
    maxItems: size,
    uniqueItems: z.boolean(),
  })
  .partial();

export const toolSettings = z
  .strictObject({
    description: text,
    use_when: text,
    avoid_when: text,
    params: orEmpty(z.record(text, parameter)).describe("By the spec's name; dots reach nested fields."),
    expose: z.array(text).describe("Only these paths become arguments, lifted to the top."),
    result_shape: resultShape.describe("Result keys and their paths in the reply, or a list of paths to keep."),
    response_mode: z.enum(["full", "extract", "summary"]),
    success: z
      .strictObject({ path, equals: z.json().optional(), message: path.optional() })
      .describe("Failure inside a 200."),
    paging: z.strictObject({ param: text, next: path.optional(), more: path.optional() }),
    effect: z.enum(["read", "write", "destructive"]),
    timeout_ms: count.max(2 ** 31 - 1),
    max_input_bytes: count.min(512),
    max_return_bytes: count.min(256),
    permissions: z.array(text),
    resource_policy: z
      .strictObject({
        rule: z.enum(["self_only", "self_or_role", "any", "scoped"]),
        roles: z.array(text).min(1),
        param: text,
        result: path,
        owner: z.strictObject({ tool: name, path, param: text.optional() }),
      })
      .partial(),
    approval: z.enum(["none", "confirm", "dual", "deny"]),
    rate_limit: z.strictObject({ per_minute: count, key: text.optional() }),
    retry: z.union([z.literal(false), z.strictObject({ attempts: count.max(10), delay_ms: size }).partial()]),
    repeatable: z.boolean().describe("The upstream tolerates the same request twice."),
    idempotency: z.union([z.strictObject({ header: headerName }), z.strictObject({ field: text })]),
    fallback: z.union([z.strictObject({ tool: name }), z.strictObject({ value: z.json() })]),
    polling: z.boolean(),
    background: z
      .union([z.boolean(), z.strictObject({ callback_url: url, secret_env: variable.optional() })])
      .describe("Return a job id at once. get_job or the callback gives the result."),
    redirect: z.strictObject({ keywords: z.array(text).min(1), to: name }),
  })
  .partial();

const tool = toolSettings.extend({ name: name.optional() });

export const toolName = name;

/** How a program is started, beside its arguments. */
export const programKeys = {
  cwd: text.describe("Relative to the working directory.").optional(),
  env: z
    .record(variable, z.union([z.string(), z.int(), z.boolean()]).transform(String))
    .describe("Fixed variables. They are written into the generated code.")
    .optional(),
  secret_env: z.array(variable).describe("Variables that are passed on from Reach's own environment.").optional(),
};

const auth = z
  .strictObject({
    type: z.enum(["bearer", "api_key", "basic", "oauth2", "none"]).describe("Default: the spec's scheme."),
    token_env: variable,
    header: headerName,
    query: text,
    cookie: text,
    prefix: headerValue,
    username_env: variable,
    password_env: variable,
    token_url: url,
    client_id_env: variable,
    client_secret_env: variable,
    scopes: z.array(text),
    client_auth: z.enum(["basic", "body"]),
    replaces: z.union([text, z.array(text)]).describe("The ordinary parameters that the credential stands in for."),
  })
  .partial();

const selectors = z
  .array(text)
  .describe('Operation ids, operations such as "GET /orders", or "tag:NAME"; * is a wildcard.');

const gitWord = text.regex(/^[^-\s\p{Cc}]\P{Cc}*$/u, "This cannot begin with a dash or a space, or hold a line break.");

const source = z.union([
  url,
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
    tool: text.describe("A tool's name; * is a wildcard."),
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
    base_url: url,
    origins: z.array(url).describe("Further origins that may receive this API's credentials."),
    variables: z.record(text, z.union([z.string(), z.number()])).describe("Values for the spec's server variables."),
    headers: z.record(headerName, z.union([headerValue, z.int(), z.boolean()])).describe("Sent with every request."),
    tls: z.strictObject({ ca: text, cert: text, key: text }).partial(),
    auth,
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
    accept: orEmpty(z.array(acceptance)).describe("Drift and lint findings that do not fail a check."),
    apis: orEmpty(z.record(text, orEmpty(api))),
  })
  .partial()
  .meta({ title: "reach.overrides.yaml" });

export type Overrides = z.output<typeof overridesSchema>;
export type Acceptance = z.output<typeof acceptance>;
export type Source = z.output<typeof source>;
export type ApiOverrides = z.output<typeof api>;
export type AuthOverrides = z.output<typeof auth>;
export type ToolOverrides = z.output<typeof tool>;
export type ParameterOverrides = z.output<typeof parameter>;

/** For editors. */
export function overridesJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(overridesSchema, { io: "input", target: "draft-7", reused: "ref" });
  return { ...schema, patternProperties: { "^x-": { description: "Ignored: a place for YAML anchors." } } };
}
