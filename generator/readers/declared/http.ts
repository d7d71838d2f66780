import type { HttpBinding, ParameterLocation } from "../../../runtime/contract/bindings/http.js";
import { facetsOf } from "../../../runtime/contract/schema/schema.js";
import { own } from "../../../runtime/util/json.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import { weigh } from "../../model/effects/evidence.js";
import { endpointSigns } from "../../model/effects/http.js";
import { parameterSign } from "../../model/effects/parameters.js";
import type { Parameter } from "../../model/http/input.js";
import { buildInput } from "../../model/http/input.js";
import { inferHttpPaging } from "../../model/paging.js";
import { defined } from "../../support/util.js";
import type { Bound, Declared } from "./declared.js";
import type { Declaration } from "./schema.js";

const ENDPOINT = /^(https?:\/\/[^/?#{}@\\\s]+)?(\/(?!\/)[^?#\s]*)?(?:\?([^#\s]*))?$/i;
const WITHOUT_BODY = /^(GET|HEAD|OPTIONS|DELETE)$/;

export function bindHttp(declaration: Declaration<"http">, declared: Declared): Bound {
  const { body } = declared;
  const method = declaration.method.toUpperCase();
  const [, origin, route, query = ""] = ENDPOINT.exec(declaration.endpoint.trim()) ?? [];
  if (origin === undefined ? route === undefined : !URL.canParse(origin)) {
    const message =
      "Give a path such as /orders/{id}, or a whole http:// or https:// URL. It cannot have a space, a # or a password, and no argument can be part of its host.";
    declared.fail(message, "endpoint");
  }

  const fields = new Map(Object.entries(body.flat?.fields ?? {}));
  const parameters: Parameter[] = [];
  const take = (name: string, place: ParameterLocation, wireName = name): void => {
    const schema = own(body.flat?.fields, name);
    if (!schema) {
      const hint = didYouMean(name, fields.keys()) || ' Add it under "properties".';
      declared.fail(`"${name}" is not in "input_schema".${hint}`, "endpoint");
    }
    if (!fields.delete(name)) {
      if (place === "path") return;
      declared.fail(`"${name}" can be sent in only one place.`, "endpoint");
    }
    const required = place === "path" || body.flat?.required.includes(name) === true;
    parameters.push({
      name,
      required,
      schema,
      wire: wireName === name ? { in: place } : { in: place, name: wireName },
    });
  };
  for (const [, name = ""] of route?.matchAll(/\{([^{}]*)\}/g) ?? []) take(name, "path");
  const fixed = query.split("&").filter((pair) => {
    const [, key, name] = /^([^={}]+)=\{([^{}]+)\}$/.exec(pair) ?? [];
    if (name !== undefined) take(name, "query", new URLSearchParams(key).keys().next().value);
    else if (/[{}]/.test(pair))
      declared.fail("In the query, an argument must be a whole value: key={name}.", "endpoint");
    return name === undefined && pair !== "";
  });

  const hasBody = !WITHOUT_BODY.test(method) || declaration.content_type !== undefined;
  if (!hasBody) {
    if (!body.flat || body.flat.extra)
      declared.fail(`A ${method} has no body, so list each argument under "properties".`, "input_schema");
    for (const name of [...fields.keys()]) take(name, "query");
  }
  const keys = new Set(new URLSearchParams(fixed.join("&")).keys());
  for (const { name, wire } of parameters.filter((one) => one.wire.in === "query")) {
    const key = wire.name ?? name;
    if (keys.has(key))
      declared.fail(
        `The query would have "${key}" twice. Remove the argument "${name}", or send it under another key.`,
        "endpoint",
      );
    keys.add(key);
  }
  const flat = body.flat && { ...body.flat, fields: Object.fromEntries(fields) };
  const isSent = hasBody && (!flat || flat.extra !== undefined || fields.size > 0);
  const { input, choices, sources, wire } = buildInput(parameters, isSent ? { ...body, flat } : undefined);
  for (const [key, parameter] of Object.entries(wire.parameters ?? {})) {
    // `buildInput` sends each argument under its own name, but `?key={name}` has it sent under another.
    const { name } = parameters.find((one) => one.name === sources[key]?.name)?.wire ?? {};
    if (name !== undefined) parameter.name = name;
  }

  const path = `${route ?? "/"}${fixed.length > 0 ? `?${fixed.join("&")}` : ""}`;
  const { effect, evidence } = weigh(
    ...endpointSigns({ method, path, operationId: declaration.name }, declaration.description),
    ...parameters.map(({ name, schema }) => parameterSign(name, () => facetsOf(schema, declared.table))),
  );
  return {
    operation: `${method} ${route ?? "/"}`,
    sources,
    server:
      origin === undefined ? undefined : { url: new URL(origin).origin, locate: () => declared.locate("endpoint") },
    tool: {
      effect,
      evidence,
      input,
      choices,
      paging: effect === "read" ? inferHttpPaging(input, wire.parameters, declared.output, declared.table) : undefined,
      repeatable: method === "PUT" || method === "DELETE" || undefined,
      binding: defined<HttpBinding>({ protocol: "http", method, path, ...wire }),
    },
  };
}
