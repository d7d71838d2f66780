import { own } from "../../runtime/util/json.js";
import type { ToolOverrides } from "../config/schema.js";
import { Scope } from "../config/scope.js";
import type { Operation } from "../readers/reader.js";
import { defined, unique } from "../support/util.js";
import type { Selected } from "./select.js";

/** Reports on each key in the file that set it. */
class TwoFiles extends Scope {
  constructor(
    private readonly selected: Selected,
    { locate }: NonNullable<Operation["settings"]>,
  ) {
    // A spec cannot drift away from itself, so what does not fit in it is a plain error.
    super(locate, ({ at, message }) => selected.scope.add({ at, message }));
  }

  override at(...keys: PropertyKey[]): Scope {
    const { overrides, scope } = this.selected;
    const [key, inner] = keys;
    const written = key === "params" ? own(overrides.params, String(inner)) : overrides[key as keyof ToolOverrides];
    return written === undefined ? super.at(...keys) : scope.at(...keys);
  }
}

/** Lays a tool's overrides over the keys that its spec sets. */
export function withOwnSettings(selected: Selected): Selected {
  const { operation, overrides } = selected;
  if (!operation.settings) return selected;
  const { values } = operation.settings;
  // Key by key, so that describing an argument does not undo its pin.
  const params = unique(Object.keys({ ...values.params, ...overrides.params })).map((name) => [
    name,
    { ...own(values.params, name), ...own(overrides.params, name) },
  ]);
  const merged = {
    ...values,
    ...defined(overrides),
    params: params.length > 0 ? Object.fromEntries(params) : undefined,
  };
  return { operation, overrides: merged, scope: new TwoFiles(selected, operation.settings) };
}
