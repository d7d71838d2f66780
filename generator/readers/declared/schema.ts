import { z } from "zod";
import { toolSettings } from "../../config/tool-schema.js";
import { count, name, programKeys, size, text } from "../../config/value-schemas.js";

const jsonSchema = z.record(z.string(), z.unknown());
/** Unquoted, YAML reads `5` as a number and `{name}` as a map. */
const item = z.union([z.string(), z.int(), z.boolean(), z.record(z.string(), z.null())]).transform((value) => {
  return typeof value === "object" ? `{${Object.keys(value).join(", ")}}` : String(value);
});

const common = toolSettings.extend({
  name,
  description: text,
  input_schema: jsonSchema.nullish(),
  output_schema: jsonSchema.nullish(),
});

/** A declared tool of each protocol. */
export const DECLARATIONS = {
  http: common.extend({
    protocol: z.literal("http"),
    endpoint: text,
    method: z.string().regex(/^(get|head|options|post|put|patch|delete|query)$/i, "Give an HTTP method, such as GET."),
    content_type: z.enum(["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]).optional(),
  }),
  sql: common.extend({
    protocol: z.literal("sql"),
    query: text,
    max_rows: count.max(1_000_000).optional(),
  }),
  command: common.extend({
    protocol: z.literal("command"),
    argv: z.array(z.union([item, z.array(item).min(1)])).min(1),
    ...programKeys,
    ok_exit_codes: z.array(size).min(1).optional(),
    max_output_bytes: count.optional(),
  }),
};

export type Declaration<P extends keyof typeof DECLARATIONS = keyof typeof DECLARATIONS> = z.output<
  (typeof DECLARATIONS)[P]
>;

const protocolOnly = z.looseObject({ protocol: z.enum(["http", "sql", "command"]) });

/** Each tool is checked as one of its protocol, so that a fault is explained in that protocol's terms. */
export function fileSchema(protocols: readonly unknown[], isList: boolean): z.ZodType {
  const known = protocols.map((protocol) => protocolOnly.safeParse({ protocol }).data?.protocol);
  const forms = known.map((protocol, index) => [index, protocol ? DECLARATIONS[protocol] : protocolOnly]);
  const tools = z.object(Object.fromEntries(forms));
  return isList ? tools : z.strictObject({ tools, $defs: jsonSchema.optional() });
}
