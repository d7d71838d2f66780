import type { HttpBinding, HttpBody } from "../../contract/bindings/http.js";
import { hasMembers, isRecord, own } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { essenceOf, isJsonLinesType, isJsonType } from "../headers.js";
import { encodeForm, encodeMultipart, type Field } from "./form.js";
import { forArgument, refuse, reserving, textOf } from "./styles.js";
import { isUpload, readUpload } from "./upload.js";
import { encodeXml } from "./xml.js";

type Args = Readonly<Record<string, unknown>>;

export interface Payload {
  contentType: string;
  body: string | Buffer;
}

export const FORM_TYPE = "application/x-www-form-urlencoded";

export const fieldsIn = (value: Record<string, unknown>, argument: string): Field[] =>
  Object.entries(value).flatMap(([name, member]) => (member === undefined ? [] : { name, value: member, argument }));

/**
 * Compiles a binding's body into a function from arguments to what is sent.
 * `queryNames` are kept out of a form's free keys, since many servers read a form and the query as one.
 */
export function compileBody(binding: HttpBinding, queryNames: readonly string[]): (args: Args) => Payload | undefined {
  const { body, parameters = {} } = binding;
  if (!body) return () => undefined;
  const { content_type: contentType, argument, extra } = body;
  const essence = essenceOf(contentType);
  const isForm = essence === FORM_TYPE || essence.startsWith("multipart/");
  const declared = new Set(extra?.declared);
  const claimExtra = isForm ? reserving([...declared, ...queryNames]) : undefined;

  function fieldsOf(args: Args): Field[] {
    const fields: Field[] = [];
    for (const [key, value] of Object.entries(args)) {
      if (value === undefined || Object.hasOwn(parameters, key) || key === extra?.argument) continue;
      fields.push({ name: own(body?.renamed, key) ?? key, value, argument: key });
    }
    const further = extra && own(args, extra.argument);
    if (!extra || !isRecord(further)) return fields;
    // Some JSON decoders ignore case, and would let `Tenant` overwrite `tenant`.
    const taken = new Set([...declared, ...fields.map(({ name }) => name)].map((name) => name.toLowerCase()));
    return forArgument(extra.argument, () => {
      for (const key of Object.keys(further)) {
        if (taken.has(key.toLowerCase()))
          refuse(`cannot have the key ${JSON.stringify(key)}, which names something else.`);
        claimExtra?.(key);
      }
      return [...fields, ...fieldsIn(further, extra.argument)];
    });
  }

  const encodeFields = (fields: Field[]): Payload => {
    if (!isForm) {
      return encodeWhole(Object.fromEntries(fields.map(({ name, value }) => [name, value])), body, essence);
    }
    const names = [...declared, ...queryNames, ...fields.map(({ name }) => name)];
    const claims = (field: string) => reserving(names.filter((name) => name !== field));
    if (essence === FORM_TYPE) return { contentType, body: encodeForm(fields, body.encoding, claims) };
    const { boundary, bytes } = encodeMultipart(fields, body.encoding, claims);
    return { contentType: `${essence}; boundary=${boundary}`, body: bytes };
  };

  return (args) => {
    if (argument === undefined) {
      const fields = fieldsOf(args);
      return fields.length > 0 || body.required ? encodeFields(fields) : undefined;
    }
    const value = own(args, argument);
    if (value === undefined) {
      if (!body.required) return undefined;
      return isForm || isJsonType(essence) ? encodeFields([]) : { contentType, body: "" };
    }
    if (body.xml) return encodeWhole(value, body, essence, [argument]);
    if (isForm && isRecord(value)) return encodeFields(fieldsIn(value, argument));
    return forArgument(argument, () => encodeWhole(value, body, essence));
  };
}

const inUtf8 = (contentType: string): string => contentType.replace(/(charset=)(?!"?utf-8)[^;]*/i, "$1utf-8");

function encodeWhole(value: unknown, body: HttpBody, essence: string, path: readonly string[] = []): Payload {
  const { content_type: contentType, xml } = body;
  if (xml) return { contentType: inUtf8(contentType), body: encodeXml(xml.root, xml.types, value, path) };
  if (isJsonType(essence)) return { contentType, body: stringifyJson(value) };
  if (isJsonLinesType(essence) && Array.isArray(value)) {
    const lead = essence.endsWith("-seq") ? "\x1e" : "";
    return { contentType, body: value.map((item) => `${lead}${stringifyJson(item)}\n`).join("") };
  }
  if (essence.startsWith("multipart/")) refuse("must be an object, with a key for each part.");
  if (hasMembers(value) && !isUpload(value)) {
    // JSON is also YAML.
    if (/yaml$|^text\/plain$/.test(essence)) return { contentType, body: stringifyJson(value) };
    refuse(`must be the ${essence} document itself: text, or an object with exactly one of "text" and "base64".`);
  }
  const upload = readUpload(isRecord(value) ? value : textOf(value));
  if (essence === "application/octet-stream")
    return { contentType: upload.contentType ?? contentType, body: upload.bytes };
  const isText = !isRecord(value) || value.base64 === undefined;
  return {
    contentType: isText ? inUtf8(contentType) : contentType,
    body: upload.bytes,
  };
}
