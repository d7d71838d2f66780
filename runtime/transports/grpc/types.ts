/** The wrapper whose JSON rules are those of each scalar type. */
export const SCALARS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    Double: ["double"],
    Float: ["float"],
    Int32: ["int32", "sint32", "sfixed32"],
    UInt32: ["uint32", "fixed32"],
    Int64: ["int64", "sint64", "sfixed64"],
    UInt64: ["uint64", "fixed64"],
    Bool: ["bool"],
    String: ["string"],
    Bytes: ["bytes"],
  }).flatMap(([kind, types]) => types.map((type) => [type, `google.protobuf.${kind}Value`] as const)),
);

/** The scalar type that each wrapper holds. */
export const WRAPPERS: ReadonlyMap<string, string> = new Map(
  [...SCALARS.values()].map((name) => [name, name.slice("google.protobuf.".length, -"Value".length).toLowerCase()]),
);

export const ANY = "google.protobuf.Any";
export const DURATION = "google.protobuf.Duration";
export const EMPTY = "google.protobuf.Empty";
export const FIELD_MASK = "google.protobuf.FieldMask";
export const LIST_VALUE = "google.protobuf.ListValue";
export const NULL_VALUE = "google.protobuf.NullValue";
export const STRUCT = "google.protobuf.Struct";
export const TIMESTAMP = "google.protobuf.Timestamp";
export const VALUE = "google.protobuf.Value";

/** The messages that JSON writes in a form of their own. */
export const WELL_KNOWN: ReadonlySet<string> = new Set([
  ...[ANY, DURATION, EMPTY, FIELD_MASK, LIST_VALUE, STRUCT, TIMESTAMP, VALUE],
  ...WRAPPERS.keys(),
]);

/** `user_id` is `userId`. */
export const jsonName = (name: string): string => name.replace(/_+(.?)/g, (_, next: string) => next.toUpperCase());
