import type { SchemaTable } from "../../runtime/contract/index.js";
import { isMiss, selectPath } from "../../runtime/contract/schema/select.js";
import { parsePath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import type { SecretField } from "../config/tool-schema.js";
import { unique, unlessEmpty } from "../support/util.js";
import type { Defaults } from "./defaults.js";
import { describeMiss } from "./miss.js";
import type { Selected } from "./select.js";

/** A tool's own `secret_fields`, added to those of the API's defaults that its reply has. */
export function readSecretFields(
  { operation, overrides, scope }: Selected,
  defaults: Defaults,
  table: SchemaTable,
): string[] | undefined {
  const checked = (field: SecretField, at: Scope): string => {
    if (typeof field !== "string") return field.path;
    const selection = selectPath(operation.tool.output ?? {}, parsePath(field), table);
    if (isMiss(selection)) {
      const miss = describeMiss(`The reply of ${operation.operation}`, selection);
      at.stale(`${miss} If the spec is wrong, write { path: ${JSON.stringify(field)}, unchecked: true }.`);
    }
    return field;
  };
  const shared = (defaults.overrides.secret_fields ?? []).flatMap(
    (field, index) => defaults.ifFits(["secret_fields", index], (at) => checked(field, at)) ?? [],
  );
  const own = (overrides.secret_fields ?? []).map((field, index) => checked(field, scope.at("secret_fields", index)));
  return unlessEmpty(unique([...shared, ...own]));
}
