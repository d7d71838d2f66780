import type { Descriptors, FieldDescriptor, GrpcBinding } from "../../../runtime/contract/bindings/grpc.js";
import { ANY } from "../../../runtime/transports/grpc/types.js";
import { compareText, defined } from "../../support/util.js";
import type { Types } from "./link.js";
import { type Enum, type Field, type Message, sortedValues } from "./model.js";

/** Packed, here, is inside an Any. */
const NEVER_PACKED = /^google\.(protobuf|api|rpc)\./;
const ERROR_DETAIL = /(Error|Failure|Violation|Exception)(Info|Details?)?$|\.(errors?|errordetails)\./;

function describeField({ number, type, repeated, key, oneof, presence, expanded, delimited }: Field): FieldDescriptor {
  return defined({ number, type, repeated, key, oneof, presence, expanded, delimited });
}

function describeType(type: Message | Enum): Descriptors[string] {
  if ("fields" in type) {
    return { fields: Object.fromEntries(type.fields.map((field) => [field.jsonName, describeField(field)])) };
  }
  return { values: Object.fromEntries(sortedValues(type).map(({ name, number }) => [name, number])) };
}

/**
 * The descriptors that these methods need. A spec does not say what goes in an Any or in an error's details, so those
 * go by name. `envelopes` are the requests and replies of every method, whether or not it is a tool.
 */
export function descriptorsFor(
  bindings: readonly GrpcBinding[],
  types: Types,
  envelopes: readonly string[],
): Descriptors {
  const direct = bindings.flatMap(({ request, response }) => [request, response]);
  const holdsAny = (name: string): boolean =>
    name === ANY || (!NEVER_PACKED.test(name) && types.message(name)?.fields.some(({ type }) => type === ANY) === true);
  const reachesAny = [...direct, ...types.reachedFrom(direct)].some(holdsAny);

  const ofOptions = types.reachedFrom(types.optionTypes);
  const ofMethods = types.reachedFrom(envelopes);
  const onlyEnvelopes = new Set(envelopes.filter((name) => /(Request|Response|Reply)$/.test(name)));
  const mayBePacked = (name: string): boolean =>
    types.isMessage(name) &&
    !NEVER_PACKED.test(name) &&
    !ofOptions.has(name) &&
    types.culpritOf(name) === undefined &&
    (reachesAny ? !onlyEnvelopes.has(name) : ERROR_DETAIL.test(name) && !ofMethods.has(name));
  const packed = bindings.length > 0 ? [...types.all.keys()].filter(mayBePacked) : [];

  const needed = types.reachedFrom([...direct, ...packed]);
  const sorted = [...types.all].filter(([name]) => needed.has(name)).sort(([a], [b]) => compareText(a, b));
  return Object.fromEntries(sorted.map(([name, type]) => [name, describeType(type)]));
}
