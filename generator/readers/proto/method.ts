import { type GrpcBinding, streamWindow } from "../../../runtime/contract/bindings/grpc.js";
import type { Choice, ObjectSchema, Tool } from "../../../runtime/contract/index.js";
import { EMPTY, FIELD_MASK } from "../../../runtime/transports/grpc/types.js";
import { mapValues } from "../../../runtime/util/json.js";
import { describe } from "../../model/description.js";
import { nameArguments } from "../../model/naming/argument-names.js";
import { words } from "../../model/naming/words.js";
import { inferPaging } from "../../model/paging.js";
import { sentences } from "../../model/prose.js";
import { defined, unlessEmpty } from "../../support/util.js";
import type { Operation, OperationLabel } from "../reader.js";
import { commentText } from "./comments.js";
import type { Types } from "./link.js";
import { type Field, lastName, type Method, type Service } from "./model.js";
import { candidateNames, effectOf } from "./naming.js";
import { isOutputOnly, type MessageSchemas, oneofsOf } from "./schemas.js";

const STREAM_LIMITS = { max_messages: 100, max_ms: 10_000 };

export const labelOf = (method: Method, service: Service): OperationLabel => ({
  operation: `${service.name}/${method.name}`,
  operation_id: method.name,
  tags: [lastName(service.name)],
});

interface Request extends Pick<Operation, "sources">, Pick<Tool, "input" | "choices"> {
  wire?: Pick<GrpcBinding, "body" | "renamed">;
}

/** The fields that `google.api.http` puts in the path, each with its form there, such as `shelves/*`. */
function pathFields({ http }: Method): Map<string, string | undefined> {
  const template = String(http.get ?? http.put ?? http.post ?? http.patch ?? http.delete ?? "");
  return new Map([...template.matchAll(/\{(\w+)(?:=([^{}]+))?\}/g)].map(([, name = "", form]) => [name, form]));
}

function readRequest(method: Method, types: Types, schemas: MessageSchemas): Request {
  const message = types.message(method.request);
  if (!message && method.request !== EMPTY) {
    const properties = { body: schemas.value(method.request, "request") };
    const input: ObjectSchema = { type: "object", properties, required: ["body"], additionalProperties: false };
    return { input, wire: { body: "body" } };
  }
  const inPath = pathFields(method);
  const fields = (message?.fields ?? [])
    .filter((field) => !isOutputOnly(field) || inPath.has(field.name))
    .map((field): Field => {
      const form = inPath.get(field.name);
      const saysForm = !form?.includes("/") || field.comment?.includes(`${form.split("/")[0]}/`);
      return saysForm ? field : { ...field, comment: sentences(field.comment ?? "", `Format: \`${form}\``) };
    });
  const named = nameArguments(
    fields.map((field) => ({ name: field.jsonName, prefix: "field", field })),
    ["field"],
  );
  const names = new Map([...named].map(([{ field }, name]) => [field, name]));
  const nameOf = (field: Field): string => names.get(field) ?? field.jsonName;
  const byName = (wanted: (field: Field) => boolean) =>
    Object.fromEntries(fields.filter(wanted).map((field) => [nameOf(field), field]));

  // A field mask that only picks what to return does not make the request a partial update.
  const isPatch = fields.some((field) => field.type === FIELD_MASK && !/read|response/.test(field.name));
  const choices = oneofsOf(fields).map(
    (members): Choice =>
      defined({
        options: members.map((field) => [nameOf(field)]),
        required: members[0]?.inRequiredOneof || undefined,
        exclusive: true,
      }),
  );
  const renamed = byName((field) => nameOf(field) !== field.jsonName);
  return {
    input: schemas.fields(fields, "request", isPatch ? "patch" : "request", nameOf),
    choices: unlessEmpty(choices),
    sources: mapValues(
      byName((field) => nameOf(field) !== field.name),
      ({ name }) => ({ name }),
    ),
    wire: { renamed: unlessEmpty(mapValues(renamed, (field) => field.jsonName)) },
  };
}

/** Go's style starts a comment with the method's name, which a model knows by another. */
function descriptionOf(method: Method, service: Service): Pick<Tool, "description" | "details"> {
  const text = commentText(method.comment).replace(
    new RegExp(`^${method.name} ([a-z])(?=[a-z]{2,}s\\b)`),
    (_, first: string) => first.toUpperCase(),
  );
  const spelled = words(method.name)
    .join(" ")
    .replace(/^./, (first) => first.toUpperCase());
  return describe(
    "",
    text,
    sentences(`${spelled} (${lastName(service.name)})`, commentText(service.comment).split("\n")[0]),
  );
}

/** The method's types must be linked and sound. */
export function readMethod(method: Method, service: Service, types: Types, schemas: MessageSchemas): Operation {
  const label = labelOf(method, service);
  const { input, choices, sources, wire } = readRequest(method, types, schemas);
  const reply = schemas.value(method.response, "response");
  const described = descriptionOf(method, service);
  const { effect, evidence } = effectOf(method, service, method.comment ? described.description : "");
  const { request, response, serverStreams, idempotency, http } = method;
  const isIdempotent = idempotency === "IDEMPOTENT" || http.put !== undefined || http.delete !== undefined;
  return {
    ...label,
    names: candidateNames(method, service),
    group: lastName(service.name),
    sources,
    tool: defined({
      ...described,
      deprecated: method.deprecated || service.deprecated || undefined,
      effect,
      evidence,
      input,
      output: serverStreams ? { type: "array", items: reply } : reply,
      choices,
      paging: effect === "read" && !serverStreams ? inferPaging(input, reply, schemas.finish()) : undefined,
      repeatable: (effect !== "read" && isIdempotent) || undefined,
      binding: defined<GrpcBinding>({
        protocol: "grpc",
        method: label.operation,
        request,
        response,
        ...wire,
        stream: serverStreams ? STREAM_LIMITS : undefined,
      }),
    }),
  };
}

/** Fits a stream's limits to the tool's time-out, and tells the model of them. */
export function withStreamLimits(tool: Tool): Partial<Tool> {
  const { binding, timeout_ms } = tool;
  if (binding.protocol !== "grpc" || !binding.stream) return {};
  const stream = { ...binding.stream, ...(timeout_ms && { max_ms: streamWindow(timeout_ms) }) };
  const note = `Returns a stream's messages as a list: at most ${stream.max_messages}, from its first ${stream.max_ms / 1000} s`;
  return { description: sentences(tool.description, note), binding: { ...binding, stream } };
}
