import protojson from "protobufjs/ext/protojson.js";
import type { FieldDescriptor, MessageDescriptor } from "../../contract/bindings/grpc.js";
import { decodeBytes } from "../../contract/schema/decode-bytes.js";
import type { Secrets } from "../../contract/transport.js";
import { TooManyValues, ValueBudget } from "../../net/values.js";
import { own, setOwn } from "../../util/json.js";
import { scrub } from "../../util/scrub.js";
import { countValues } from "./count.js";
import { ANY, FIELD_MASK, jsonName, NULL_VALUE, SCALARS, WELL_KNOWN, WRAPPERS } from "./types.js";
import { slotOf, type Wire, type WireMessage } from "./wire.js";

const MAX_NESTED_ANYS = 4;

/**
 * Turns messages into ProtoJSON. A field without presence is written even where it holds its zero value:
 * to a model, a missing `false` or `0` would mean "not known".
 */
class Decoder {
  /** `anys` counts those around the message. No schema describes their inside, so bytes there are decoded here. */
  constructor(
    private readonly wire: Wire,
    private readonly secrets: Secrets,
    private readonly budget: ValueBudget,
    private readonly anys: number,
  ) {}

  message(type: string, bytes: Uint8Array): unknown {
    countValues(this.wire.type(type), bytes, this.budget);
    return this.#single(type, this.wire.type(type).decode(bytes));
  }

  #single(type: string, value: unknown): unknown {
    const wrapper = SCALARS.get(type);
    if (wrapper) return this.#wellKnown(wrapper, { value });
    const values = this.wire.enum(type)?.values;
    if (values) {
      const number = value ?? 0;
      return type === NULL_VALUE ? null : (Object.keys(values).find((name) => values[name] === number) ?? number);
    }
    const message = (value ?? {}) as WireMessage;
    if (type === ANY) return this.#unpacked(message);
    if (type === FIELD_MASK) return ((message.paths ?? []) as string[]).map(jsonName).join(",");
    const descriptor = this.wire.message(type);
    return descriptor ? this.#fields(descriptor, message) : this.#wellKnown(type, message);
  }

  /** The pipeline would not recognise a credential once it is base64. */
  #base64(bytes: unknown): string {
    const text = Buffer.from((bytes ?? []) as Uint8Array).toString("latin1");
    return Buffer.from(scrub(text, this.secrets), "latin1").toString("base64");
  }

  #wellKnown(type: string, message: WireMessage): unknown {
    const scalar = WRAPPERS.get(type);
    if (scalar === "bytes")
      return this.anys > 0 ? decodeBytes(this.#base64(message.value)) : this.#base64(message.value);
    let json: unknown;
    try {
      json = protojson.toJson(this.wire.type(type), message);
    } catch {
      // A time out of range, or NaN in a Struct, has no JSON form. The rest of the reply is still of use.
      return null;
    }
    return scalar === "float" && typeof json === "number" ? shortestFloat(json) : json;
  }

  #unpacked(any: WireMessage): unknown {
    const url = String(any.type_url ?? "");
    if (url === "") return {};
    const type = url.slice(url.lastIndexOf("/") + 1);
    const bytes = Buffer.from((any.value ?? []) as Uint8Array);
    const opaque = () => ({ "@type": url, value: { base64: this.#base64(bytes) } });
    if (!this.wire.isMessage(type) || this.anys >= MAX_NESTED_ANYS) return opaque();
    try {
      const value = new Decoder(this.wire, this.secrets, this.budget, this.anys + 1).message(type, bytes);
      return { "@type": url, ...(WELL_KNOWN.has(type) ? { value } : (value as object)) };
    } catch (error) {
      if (error instanceof TooManyValues) throw error;
      return opaque();
    }
  }

  #fields({ fields }: MessageDescriptor, message: WireMessage): unknown {
    const json: Record<string, unknown> = {};
    for (const [name, field] of Object.entries(fields)) {
      const value = own(message, slotOf(field.number));
      if (field.repeated || field.key) setOwn(json, name, this.#many(field, (value ?? []) as WireMessage[]));
      else if (value !== undefined || !this.wire.hasPresence(field))
        setOwn(json, name, this.#single(field.type, value));
    }
    return json;
  }

  #many({ type, key }: FieldDescriptor, items: readonly WireMessage[]): unknown {
    if (key === undefined) return items.map((item) => this.#single(type, item));
    return Object.fromEntries(
      items.map((entry) => [this.#single(key, own(entry, slotOf(1))), this.#single(type, own(entry, slotOf(2)))]),
    );
  }
}

/** 0.1, not the 0.10000000149011612 that a float becomes as a double. */
function shortestFloat(value: number): number {
  const candidates = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return candidates.find((short) => Math.fround(short) === value) ?? value;
}

/** The ProtoJSON of a message's bytes. Throws if they are no such message, or hold too many values. */
export const decodeMessage = (
  wire: Wire,
  type: string,
  bytes: Uint8Array,
  secrets: Secrets,
  budget = new ValueBudget(),
): unknown => new Decoder(wire, secrets, budget, 0).message(type, bytes);
