import type { HttpBinding, HttpBody, HttpParameter } from "../../../runtime/contract/bindings/http.js";
import type { Choice, ObjectSchema, Schema } from "../../../runtime/contract/index.js";
import { defined, unlessEmpty } from "../../support/util.js";
import { nameArguments } from "../naming/argument-names.js";
import { isAscii } from "../naming/words.js";
import { sentences } from "../prose.js";
import type { Body } from "./body.js";

export interface Parameter {
  name: string;
  required: boolean;
  schema: Schema;
  wire: HttpParameter;
}

/** What overrides need to know about one of an operation's top-level arguments. */
export interface ArgumentSource {
  /** As the spec spells it. */
  name: string;
  /** Where it travels, if a credential or a fixed header could travel there too. */
  place?: "header" | "query" | "cookie" | "body";
  /** Its fields lie at the top level of the request, beside the other arguments. */
  open?: true;
}

export interface Input {
  input: ObjectSchema;
  choices?: Choice[];
  sources: Record<string, ArgumentSource>;
  wire: Pick<HttpBinding, "parameters" | "body">;
}

interface Argument {
  name: string;
  prefix: string;
  schema: Schema;
  required: boolean;
  wire?: HttpParameter;
  role?: "field" | "whole" | "extra";
}

const PRECEDENCE = ["path", "query", "querystring", "header", "cookie", "body"];

function bodyArguments({ flat, schema, required }: Body): Argument[] {
  const prefix = "body";
  if (!flat) return [{ name: "body", prefix, schema, required: required === true, role: "whole" }];
  const fields = Object.entries(flat.fields).map(
    ([name, field]): Argument => ({
      name,
      prefix,
      schema: field,
      required: required !== false && flat.required.includes(name),
      role: "field",
    }),
  );
  return flat.extra
    ? [...fields, { name: "extra_fields", prefix, schema: flat.extra, required: false, role: "extra" }]
    : fields;
}

/** Lays an operation's parameters and body side by side as a tool's arguments. */
export function buildInput(parameters: readonly Parameter[], body: Body | undefined): Input {
  const all = parameters.map(
    ({ name, schema, required, wire }): Argument => ({ name, prefix: wire.in, schema, required, wire }),
  );
  const keys = nameArguments(body ? all.concat(bodyArguments(body)) : all, PRECEDENCE);

  const properties: Record<string, Schema> = {};
  const sources: Record<string, ArgumentSource> = {};
  const wires: Record<string, HttpParameter> = {};
  const required: string[] = [];
  const inBody: (Pick<Argument, "name" | "role"> & { key: string })[] = [];
  keys.forEach((key, { name, schema, required: isRequired, wire, role }) => {
    // A name in another script is all that some specs say about a field.
    properties[key] =
      key === name || isAscii(name) ? schema : { ...schema, description: sentences(name, schema.description) };
    const place = wire?.in === "path" || wire?.in === "querystring" ? undefined : role === "field" ? "body" : wire?.in;
    const open = role === "whole" || role === "extra" || wire?.in === "querystring";
    sources[key] = { name, place, open: open || undefined };
    if (isRequired) required.push(key);
    if (wire) wires[key] = key === name ? wire : { ...wire, name };
    else inBody.push({ key, name, role });
  });
  const input = defined<ObjectSchema>({
    type: "object",
    properties,
    required: unlessEmpty(required),
    additionalProperties: false,
  });

  if (!body || (inBody.length === 0 && !body.required))
    return { input, sources, wire: { parameters: unlessEmpty(wires) } };

  const fields = new Map(inBody.filter(({ role }) => role === "field").map(({ name, key }) => [name, key]));
  const extra = inBody.find(({ role }) => role === "extra");
  const wire = defined<HttpBody>({
    ...body.wire,
    // Servers that were never told a body is optional tend to refuse a request without one.
    required: (body.flat ? body.required !== false : body.required) || undefined,
    argument: inBody.find(({ role }) => role === "whole")?.key,
    renamed: unlessEmpty(
      Object.fromEntries([...fields].filter(([name, key]) => name !== key).map(([name, key]) => [key, name])),
    ),
    extra: extra && { argument: extra.key, declared: [...fields.keys(), ...(body.readOnly ?? [])] },
  });
  const choices = choicesOf(
    body,
    fields,
    inBody.map(({ key }) => key),
  );
  return { input, sources, choices: unlessEmpty(choices), wire: { parameters: unlessEmpty(wires), body: wire } };
}

/** What the body needs that a list of required arguments cannot say. */
function choicesOf({ flat, required }: Body, fields: ReadonlyMap<string, string>, keys: string[]): Choice[] {
  if (!flat) return [];
  const keysOf = (names: readonly string[]): string[] => names.map((name) => fields.get(name) ?? name);
  const when = required === false ? keys : undefined;
  const choices: Choice[] = [];
  if (when && flat.required.length > 0 && keys.length > 1)
    choices.push({ options: [keysOf(flat.required)], required: true, when });
  if (flat.options) {
    choices.push(
      defined({
        options: flat.options.sets.map(keysOf),
        required: true,
        when,
        exclusive: flat.options.exclusive || undefined,
      }),
    );
  }
  return choices;
}
