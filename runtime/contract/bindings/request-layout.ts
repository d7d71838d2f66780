import { own } from "../../util/json.js";
import type { Binding } from "../binding.js";

/** Where a request's arguments go, as far as the guards need to know. */
export interface RequestLayout {
  /** The name by which the upstream knows a top-level argument. */
  wireName(argument: string): string;
  /** Whether the argument's members become top-level fields of the request. */
  isSpread(argument: string): boolean;
  /** The path of the resource that a call acts on, as fixed text and the arguments that fill it. */
  resource?: readonly (string | { argument: string })[];
  /** The protocol itself says that the call changes a resource that exists. */
  isUpdate?: boolean;
}

const AS_GIVEN: RequestLayout = { wireName: (argument) => argument, isSpread: () => false };

export function layoutOf(binding: Binding): RequestLayout {
  if (binding.protocol !== "http") return AS_GIVEN;
  const { method, path, parameters = {}, body } = binding;
  const argumentFor = (name: string) =>
    Object.entries(parameters).find(([key, each]) => each.in === "path" && (each.name ?? key) === name)?.[0] ?? name;
  // What follows the last id is a part of the same resource or an action on it, such as /scale or /enable.
  const parts = path.split(/\{([^}]*)\}/).slice(0, -1);
  return {
    wireName: (argument) => own(parameters, argument)?.name ?? own(body?.renamed, argument) ?? argument,
    isSpread(argument) {
      const parameter = own(parameters, argument) ?? own(body?.encoding, argument);
      if (parameter) return parameter.style !== "deepObject" && parameter.explode !== false && !parameter.content_type;
      return argument === body?.argument || argument === body?.extra?.argument;
    },
    resource: parts.length > 0 ? parts.map((part, at) => (at % 2 ? { argument: argumentFor(part) } : part)) : undefined,
    isUpdate: ["PATCH", "PUT", "DELETE"].includes(method.toUpperCase()),
  };
}
