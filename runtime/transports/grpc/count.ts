import protobuf from "protobufjs";
import type { ValueBudget } from "../../net/values.js";
import { cached } from "../../util/values.js";

const [VARINT, LENGTH_PREFIXED, START_GROUP, END_GROUP] = [0, 2, 3, 4];
const MAX_DEPTH = 100;

const emptyCosts = new WeakMap<protobuf.Type, number>();

/**
 * A field that was not sent is written with its zero value, so two bytes can stand for many values. One that is left
 * out instead is still looked for.
 */
const emptyCostOf = ({ fieldsArray }: protobuf.Type): number =>
  fieldsArray.reduce((sum, field) => sum + (isFilledIn(field) ? 1 : 0.1), 1);

/**
 * Spends a budget on all that decoding these bytes would build, without building it. Throws TooManyValues, or an Error
 * if the bytes are no such message.
 */
export function countValues(type: protobuf.Type, bytes: Uint8Array, budget: ValueBudget): void {
  const reader = protobuf.Reader.create(bytes);

  function countMessage(message: protobuf.Type, end: number, depth: number): void {
    if (depth > MAX_DEPTH) throw new Error("it is nested too deeply");
    budget.spend(cached(emptyCosts, message, () => emptyCostOf(message)));
    while (reader.pos < end) {
      const tag = reader.uint32();
      const encoding = tag & 7;
      if (encoding === END_GROUP) return;
      const field = message.fieldsById[tag >>> 3];
      const inner = field?.resolvedType instanceof protobuf.Type ? field.resolvedType : undefined;
      if (inner && encoding === LENGTH_PREFIXED) countMessage(inner, reader.uint32() + reader.pos, depth + 1);
      else if (inner && encoding === START_GROUP) countMessage(inner, end, depth + 1);
      else if (field?.repeated && encoding === LENGTH_PREFIXED) budget.spend(itemsIn(field.type, reader.bytes()));
      else {
        if (!field || !isFilledIn(field) || field.repeated) budget.spend(1);
        reader.skipType(encoding);
      }
    }
  }

  countMessage(type, bytes.length, 0);
}

const isFilledIn = (field: protobuf.Field): boolean =>
  field.repeated || !(field.partOf || field.resolvedType instanceof protobuf.Type);

/** One string, or a packed list of numbers. */
function itemsIn(type: string, bytes: Uint8Array): number {
  const encoding = (protobuf.types.packed as Record<string, number | undefined>)[type];
  if (encoding === undefined) return 1;
  if (encoding !== VARINT) return bytes.length / (encoding === 1 ? 8 : 4);
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if ((bytes[at] ?? 0) < 0x80) count++;
  return count;
}
