import { z } from "zod";
import { count, headerName, name, orEmpty, path, size, text, url, variable } from "./value-schemas.js";

export type ShapeOverride =
  string[] | { [key: string]: string | { path?: string; fields?: ShapeOverride; unchecked?: boolean } };

const resultShape: z.ZodType<ShapeOverride> = z.lazy(() =>
  z.union([
    z.array(path).min(1),
    z.record(
      text,
      z.union([
        path,
        z.strictObject({
          path: path.optional(),
          fields: resultShape.optional(),
          unchecked: z.boolean().describe("The reply has this path, though the spec does not.").optional(),
        }),
      ]),
    ),
  ]),
);

const TYPE_NAMES = ["string", "number", "integer", "boolean", "bytes", "object", "array"] as const;

export type TypeOverride = (typeof TYPE_NAMES)[number] | [TypeOverride] | { [field: string]: TypeOverride };

const valueType: z.ZodType<TypeOverride> = z.lazy(() =>
  z.union([z.enum(TYPE_NAMES), z.tuple([valueType]), z.record(text, valueType)]),
);

const parameter = z
  .strictObject({
    name: name.describe("The name that the model uses."),
    description: text,
    required: z.boolean(),
    example: z.json(),
    type: valueType.describe("Narrows an untyped or numeric value. bytes is for text that the API wants in base64."),
    default: z.json().describe("Sent when the caller gives no value."),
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

const secretField = z.union([path, z.strictObject({ path, unchecked: z.literal(true) })]);

export type SecretField = z.output<typeof secretField>;

/** The keys that a tool's overrides, an API's `defaults` and a declared tool have in common. */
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
    paging: z.strictObject({ param: text, next: path, more: path, total: path, pages: path }).partial(),
    media_type: text.describe("Which of the operation's request types is sent."),
    accept_status: z.array(z.int().min(400).max(599)).describe("Statuses whose reply is data."),
    result_headers: z
      .array(
        headerName.refine(
          (header) => !/^set-cookie$/i.test(header),
          "A cookie is a credential, so no result holds it.",
        ),
      )
      .describe("Reply headers to return beside the data."),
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
    secret_fields: z.array(secretField).describe("Paths in the reply that a model and the audit get masked."),
    audit: z.enum(["full", "metadata"]).describe("metadata records no argument and no reply."),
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

export type ParameterOverrides = z.output<typeof parameter>;
