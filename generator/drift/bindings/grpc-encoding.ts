import type { Descriptors, FieldDescriptor } from "../../../runtime/contract/bindings/grpc.js";
import { own } from "../../../runtime/util/json.js";

type Described = readonly [FieldDescriptor, Descriptors];

/** Types of one group are read correctly as each other, within the range that their schemas compare. */
const COMPATIBLE = [/^(u?int(32|64)|bool|enum)$/, /^sint(32|64)$/, /^s?fixed32$/, /^s?fixed64$/, /^(string|bytes)$/];
/** Types of one group have schemas so alike that a change between them would pass for harmless. */
const ALIKE = [/^(float|double|[su]?int\d+|s?fixed\d+)$/, /^(string|enum|[su]?int64|s?fixed64)$/];

const shareGroup = (groups: readonly RegExp[], a: string, b: string): boolean =>
  a === b || groups.some((group) => group.test(a) && group.test(b));

const typeOf = ([{ type }, descriptors]: Described): string =>
  "values" in (own(descriptors, type) ?? {}) ? "enum" : type;

export const encodingOf = ({ type, key, delimited }: FieldDescriptor): string =>
  delimited ? "a group" : key ? `map<${key}, ${type}>` : type;

/** Whether old and new code misread a field, for a reason that its JSON Schema does not show. */
export function breaksEncoding(before: Described, after: Described): boolean {
  const [[old], [now]] = [before, after];
  const [from, to] = [typeOf(before), typeOf(after)];
  // A well-known type is a message, though JSON may write it as a scalar.
  const isWellKnown = [from, to].some((type) => type.startsWith("google.protobuf."));
  return (
    old.delimited !== now.delimited ||
    ((isWellKnown || shareGroup(ALIKE, from, to)) && !shareGroup(COMPATIBLE, from, to)) ||
    (old.key !== undefined && now.key !== undefined && !shareGroup(COMPATIBLE, old.key, now.key))
  );
}
