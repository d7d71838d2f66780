import { getNamedType, isInputObjectType } from "graphql";
import type { ArgumentRules, Tool } from "../../../runtime/contract/index.js";
import { own } from "../../../runtime/util/json.js";
import { formatPath, parsePath, type Step } from "../../../runtime/util/path.js";
import { listSteps } from "./conventions.js";
import type { InputValue } from "./inputs.js";

/** Whether the caller, a pin or the pipeline can give one of the operation's arguments a value. */
export function canBeSent({ input, arguments: rules, idempotency }: Tool, name: string): boolean {
  if (idempotency && "field" in idempotency && parsePath(idempotency.field)[0] === name) return true;
  const rule = own(rules, name);
  if (!rule) return own(input.properties, name) !== undefined;
  return !rule.hidden || rule.fields !== undefined || rule.always === true;
}

/** The paths of the `@oneOf` inputs whose fields overrides pin or lift. */
export function assembledOneOfs(
  values: readonly InputValue[],
  rules: ArgumentRules | undefined,
  above: readonly Step[] = [],
): string[] {
  return values.flatMap(({ name, type }) => {
    const named = getNamedType(type);
    const rule = own(rules, name);
    if (!(rule?.fields ?? rule?.always) || !isInputObjectType(named)) return [];
    const path = [...above, name, ...listSteps(type)];
    return [
      ...(named.isOneOf ? [formatPath(path)] : []),
      ...assembledOneOfs(Object.values(named.getFields()), rule?.fields, path),
    ];
  });
}
