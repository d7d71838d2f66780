import protojson from "protobufjs/ext/protojson.js";
import type { FieldDescriptor, MessageDescriptor } from "../../contract/bindings/grpc.js";
import { isRecord, own } from "../../util/json.js";
import { holdsBigint } from "../../util/lossless.js";
import type { Step } from "../../util/path.js";
import { didYouMean } from "../../util/suggest.js";
import { listOf } from "../../util/text.js";
import { cached } from "../../util/values.js";
import {
  ANY,
  DURATION,
  FIELD_MASK,
  jsonName,
  NULL_VALUE,
  SCALARS,
  TIMESTAMP,
  VALUE,
  WELL_KNOWN,
  WRAPPERS,
} from "./types.js";
import { slotOf, type Wire, type WireMessage } from "./wire.js";

/** A value that its field cannot hold. The message follows the path, and never repeats the value. */
export class Misfit extends Error {
  constructor(
    readonly path: readonly Step[],
    message: string,
  ) {
    super(message);
  }
}

interface Position {
  wire: Wire;
  path: readonly Step[];
  /** No schema describes the inside of an Any, so its bytes arrive as the caller gave them. */
  inAny?: true;
}

const FORMS: Readonly<Record<string, string>> = {
  [TIMESTAMP]: "an RFC 3339 time with a zone, such as 2025-07-08T09:30:00Z",
  [DURATION]: 'seconds with the suffix "s", such as "1.5s"',
};

const below = (at: Position, step: Step): Position => ({ ...at, path: [...at.path, step] });

/** The bytes of a message, from its ProtoJSON. Throws a Misfit. */
export function encodeMessage(wire: Wire, type: string, json: unknown): Uint8Array {
  return bytesOf(type, json, { wire, path: [] });
}

function bytesOf(type: string, json: unknown, at: Position): Uint8Array {
  return at.wire
    .type(type)
    .encode(wireValue(type, json, at) as WireMessage)
    .finish();
}

function wireValue(type: string, json: unknown, at: Position): unknown {
  const wrapper = SCALARS.get(type);
  if (wrapper) return wellKnown(wrapper, json, at).value;
  if (type === ANY) return packed(json, at);
  if (type === FIELD_MASK) return fieldMask(json, at);
  if (WELL_KNOWN.has(type)) return wellKnown(type, json, at);
  const message = at.wire.message(type);
  return message ? wireMessage(message, json, at) : enumNumber(type, json, at);
}

function wellKnown(type: string, json: unknown, at: Position): WireMessage {
  const scalar = WRAPPERS.get(type);
  if (scalar === "bytes" && at.inAny) return { value: plainBytes(json, at) };
  const value = scalar && scalar !== "string" && typeof json === "bigint" ? String(json) : json;
  if (holdsBigint(value)) throw new Misfit(at.path, "would lose digits of a large integer. Give it as a string.");
  try {
    return protojson.fromJson(at.wire.type(type), value) as unknown as WireMessage;
  } catch {
    throw new Misfit(at.path, `must be ${FORMS[type] ?? `a valid ${scalar ?? type}`}.`);
  }
}

function plainBytes(json: unknown, at: Position): Uint8Array {
  if (typeof json === "string") return Buffer.from(json);
  if (!isRecord(json)) throw new Misfit(at.path, 'must be text, or {"base64": "…"}.');
  return wireValue("bytes", json.base64, { wire: at.wire, path: [...at.path, "base64"] }) as Uint8Array;
}

function enumNumber(type: string, json: unknown, at: Position): unknown {
  if (type === NULL_VALUE && json === null) return 0;
  if (typeof json === "number") return wireValue("int32", json, at);
  const { values = {} } = at.wire.enum(type) ?? {};
  const number = typeof json === "string" ? own(values, json) : undefined;
  if (number === undefined) throw new Misfit(at.path, `must be ${listOf(Object.keys(values), "or")}.`);
  return number;
}

/** Descriptions quote the spec's own field names, so those are taken too. */
function fieldMask(json: unknown, at: Position): WireMessage {
  if (typeof json !== "string") throw new Misfit(at.path, 'must be field paths with commas between: "title,owner.id".');
  const paths = json.split(",").map((path) => path.trim().replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`));
  return { paths: paths.filter(Boolean) };
}

function packed(json: unknown, at: Position): WireMessage {
  const { "@type": given, ...fields } = isRecord(json) ? json : {};
  if (typeof given !== "string") throw new Misfit(at.path, 'must be an object that names its message in "@type".');
  const type = given.slice(given.lastIndexOf("/") + 1);
  const type_url = given.includes("/") ? given : `type.googleapis.com/${given}`;
  const inside: Position = { ...at, inAny: true };
  if (at.wire.message(type)) return { type_url, value: bytesOf(type, fields, inside) };
  const isAlone = Object.keys(fields).every((key) => key === "value");
  if (WELL_KNOWN.has(type)) {
    if (!isAlone) throw new Misfit(at.path, 'takes this type as "value", beside "@type".');
    return { type_url, value: bytesOf(type, "value" in fields ? fields.value : {}, below(inside, "value")) };
  }
  if (isAlone && isRecord(fields.value)) return { type_url, value: plainBytes(fields.value, below(at, "value")) };
  throw new Misfit(at.path, 'has a "@type" that the spec lacks. Name another, or give "value": {"base64": "…"}.');
}

function wireMessage({ fields }: MessageDescriptor, json: unknown, at: Position): WireMessage {
  if (!isRecord(json)) throw new Misfit(at.path, "must be an object.");
  const message: WireMessage = {};
  const given = new Map<string | number, string>();
  for (const [key, value] of Object.entries(json)) {
    const field = own(fields, key) ?? own(fields, jsonName(key));
    if (!field) throw new Misfit([...at.path, key], `is unknown.${didYouMean(key, Object.keys(fields))}`);
    if (value === null && field.type !== VALUE && field.type !== NULL_VALUE) continue;
    const rival = cached(given, field.oneof ?? field.number, () => key);
    if (rival !== key) throw new Misfit(at.path, `may have only one of ${rival} and ${key}.`);
    const member = fieldValue(field, value, below(at, key));
    if (at.wire.hasPresence(field) || !isZero(member)) message[slotOf(field.number)] = member;
  }
  for (const [name, { number, presence }] of Object.entries(fields)) {
    if (presence === "required" && !given.has(number)) throw new Misfit([...at.path, name], "is required.");
  }
  return message;
}

/** A 64-bit integer is an object here, which prints its digits. */
function isZero(value: unknown): boolean {
  if (value instanceof Uint8Array || Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? String(value) === "0" : value === "" || value === false || Object.is(value, 0);
}

function fieldValue({ type, key, repeated }: FieldDescriptor, json: unknown, at: Position): unknown {
  if (repeated) {
    if (!Array.isArray(json)) throw new Misfit(at.path, "must be an array.");
    return json.map((item, index) => wireValue(type, item, below(at, index)));
  }
  if (key === undefined) return wireValue(type, json, at);
  if (!isRecord(json)) throw new Misfit(at.path, "must be an object.");
  return Object.entries(json).map(([name, value]) => {
    const typed = key === "bool" && /^(true|false)$/.test(name) ? name === "true" : name;
    return {
      [slotOf(1)]: wireValue(key, typed, below(at, name)),
      [slotOf(2)]: wireValue(type, value, below(at, name)),
    };
  });
}
