import type { Checker } from "../../runtime/arguments/checker.js";
import type { Choice, Paging, SchemaTable, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/json.js";
import { formatPath, parsePath } from "../../runtime/path.js";
import { sentences } from "../prose.js";
import type { Operation } from "../reader.js";
import { defined, unlessEmpty } from "../util.js";
import { type ArgumentPath, ArgumentPaths, callerPath } from "./argument-path.js";
import { rewriteArguments } from "./arguments.js";
import type { Auth } from "./auth.js";
import type { Defaults } from "./defaults.js";
import { Edits } from "./edits.js";
import { readResourcePolicy } from "./resource-policy.js";
import { checkCountable, checkReplyPaths, readShape, withVerdict } from "./result.js";
import type { ToolOverrides } from "./schema.js";
import type { Scope } from "./scope.js";
import type { Selected } from "./select.js";
import { requireUnfitDefaults } from "./slot-defaults.js";

/** What one API's overrides mean for each of its tools. */
export interface ApiSettings {
  name: string;
  table: SchemaTable;
  defaults: Defaults;
  auth: Auth;
  checker?: Checker;
}

type Setting<K extends keyof ToolOverrides> = NonNullable<ToolOverrides[K]>;

/** One tool's overrides over the API's defaults. */
export class ToolSettings {
  readonly values: ToolOverrides;

  constructor(
    private readonly selected: Selected,
    private readonly defaults: Defaults,
  ) {
    this.values = { ...defaults.overrides, ...defined(selected.overrides) };
  }

  isDefault(key: keyof ToolOverrides): boolean {
    return this.selected.overrides[key] === undefined;
  }

  scopeOf(key: keyof ToolOverrides): Scope {
    return (this.isDefault(key) ? this.defaults.scope : this.selected.scope).at(key);
  }

  /** For a key that must hold wherever it is set, such as a policy. */
  always<K extends keyof ToolOverrides, T>(key: K, apply: (value: Setting<K>, scope: Scope) => T): T | undefined {
    const value = this.values[key];
    return value === undefined ? undefined : apply(value as Setting<K>, this.scopeOf(key));
  }

  /** For a key whose default is skipped where the operation lacks what it names. */
  ifFits<K extends keyof ToolOverrides, T>(key: K, apply: (value: Setting<K>, scope: Scope) => T): T | undefined {
    const value = this.values[key];
    if (value === undefined || !this.isDefault(key)) return this.always(key, apply);
    return this.defaults.ifFits([key], (scope) => apply(value as Setting<K>, scope));
  }
}

function collectEdits({ operation, overrides, scope }: Selected, api: ApiSettings, paths: ArgumentPaths): Edits {
  const edits = new Edits(paths);
  for (const [key, settings] of Object.entries(api.defaults.overrides.params ?? {})) {
    const applies = api.defaults.ifFits(["params", key], (at) => paths.find(key, at));
    if (applies) edits.set(key, settings, api.defaults.scope.at("params", key), true);
  }
  for (const [key, settings] of Object.entries(overrides.params ?? {}))
    edits.set(key, settings, scope.at("params", key));
  for (const argument of api.auth.supplied(operation)) edits.supply([argument], scope);
  return edits;
}

/** Makes a tool of an operation and its overrides. Its name, and its links to other tools, are settled later. */
export function applyOverrides(selected: Selected, settings: ToolSettings, api: ApiSettings): Tool {
  const { operation } = selected;
  const { values } = settings;
  const { table } = api;
  const base = operation.tool;
  const effect = values.effect ?? base.effect;
  const paths = new ArgumentPaths(operation, table);
  const edits = collectEdits(selected, api, paths);
  // Other keys may use the name that the model sees.
  const find = (key: string, scope: Scope): ArgumentPath | undefined => {
    const renamed = paths.names.includes(key)
      ? undefined
      : Object.entries(values.params ?? {}).find(([, one]) => one.name === key);
    return paths.find(renamed?.[0] ?? key, scope);
  };

  const idempotency =
    effect === "read"
      ? undefined
      : (settings.ifFits("idempotency", (key, scope) => claimKeyPlace(key, scope, edits)) ?? base.idempotency);
  if (effect === "read" && selected.overrides.idempotency)
    settings.scopeOf("idempotency").stale(`${operation.operation} is a read, which takes no key.`);
  settings.always("expose", (keys, scope) => edits.expose(keys, scope));
  const rewritten = requireUnfitDefaults(base, rewriteArguments(edits), api.checker);
  const forCaller = (path: ArgumentPath | undefined): string | undefined =>
    path && callerPath(path, rewritten.arguments, rewritten.input);

  const paging = settings.ifFits("paging", ({ param, ...reply }, scope): Paging | undefined => {
    checkReplyPaths(reply, operation, table, scope);
    const path = find(param, scope.at("param"));
    const shown = forCaller(path);
    if (reply.next === undefined && reply.more === undefined) checkCountable(param, operation, table, scope);
    if (path && !shown) scope.at("param").stale(`"${param}" is hidden from the caller, who needs it to turn the page.`);
    return shown ? { param: shown, ...reply } : undefined;
  });
  const inferred =
    base.paging && effect === "read" ? forCaller(parsePath(base.paging.param) as unknown as ArgumentPath) : undefined;

  const shape = settings.ifFits("result_shape", (written, scope) => readShape(written, operation, table, scope));
  if (selected.overrides.response_mode === "extract" && !shape)
    settings.scopeOf("response_mode").error('"extract" needs a "result_shape".');

  const { operation_id, tags } = operation;
  return defined<Tool>({
    name: "",
    api: api.name,
    operation: operation.operation,
    operation_id,
    tags,
    ...base,
    ...describeTool(base, values),
    effect,
    ...rewritten,
    choices:
      base.choices && unlessEmpty(base.choices.flatMap((choice) => openChoice(choice, rewritten, selected.scope))),
    result_shape: shape,
    response_mode: values.response_mode === "extract" ? undefined : values.response_mode,
    success:
      settings.ifFits("success", (success, scope) => {
        // Specs tend to describe only the reply that has no error in it, so `message` is not checked.
        checkReplyPaths({ path: success.path }, operation, table, scope);
        return withVerdict(success, operation, table, settings.scopeOf("success"));
      }) ?? base.success,
    paging: paging ?? (base.paging && inferred ? { ...base.paging, param: inferred } : undefined),
    ...defined({
      timeout_ms: values.timeout_ms,
      max_input_bytes: values.max_input_bytes,
      max_return_bytes: values.max_return_bytes,
    }),
    permissions: values.permissions,
    resource_policy: settings.always("resource_policy", (policy, scope) =>
      readResourcePolicy(policy, scope, paths, find, effect),
    ),
    approval: values.approval,
    rate_limit: settings.always("rate_limit", ({ per_minute, key }, scope) => {
      const path = key === undefined ? undefined : find(key, scope.at("key"));
      return defined({ per_minute, key: path && formatPath(path) });
    }),
    retry: values.retry === false ? { attempts: 1 } : values.retry,
    repeatable: values.repeatable ?? base.repeatable,
    idempotency,
    fallback: settings.ifFits("fallback", (fallback, scope) =>
      effect === "read"
        ? fallback
        : scope.stale(`Only a read can have a fallback, and ${operation.operation} is ${effect}.`),
    ),
    polling: values.polling || undefined,
    background: values.background || undefined,
    redirect: values.redirect,
    auth: api.auth.of(operation),
  });
}

function describeTool(
  base: Operation["tool"],
  { description, use_when, avoid_when }: ToolOverrides,
): Pick<Tool, "description" | "details"> {
  const guidance = [
    use_when && `Use when: ${use_when.trim()}`,
    avoid_when && `Avoid when: ${avoid_when.trim()}`,
  ].filter(Boolean);
  const whole = (text: string): string =>
    guidance.length > 0 ? [text, ...guidance].map((part) => sentences(part)).join("\n") : text;
  return {
    description: whole(description?.trim() ?? base.description),
    details: description === undefined && base.details !== undefined ? whole(base.details) : undefined,
  };
}

/** Reach makes the key, so the caller no longer sees the argument that carries it. */
function claimKeyPlace(key: Setting<"idempotency">, scope: Scope, edits: Edits): Tool["idempotency"] {
  const { paths } = edits;
  if ("header" in key) {
    const isHeader = (name: string): boolean =>
      own(paths.operation.sources, name)?.place === "header" &&
      paths.specName(name).toLowerCase() === key.header.toLowerCase();
    for (const name of paths.names.filter(isHeader)) edits.supply([name], scope);
    return key;
  }
  const path = paths.find(key.field, scope.at("field"));
  if (path) edits.supply(path, scope);
  return path && { field: formatPath(path) };
}

/** A choice, less the options that the caller can no longer give. */
function openChoice(
  choice: Choice,
  { input, arguments: rules }: Pick<Tool, "input" | "arguments">,
  scope: Scope,
): Choice[] {
  const isAvailable = (name: string): boolean => {
    const rule = own(rules, name);
    return (
      Boolean(own(input.properties, rule?.name ?? name) ?? rule?.fields) ||
      rule?.value !== undefined ||
      rule?.from !== undefined
    );
  };
  const options = choice.options.filter((option) => option.every(isAvailable));
  if (options.length === 0 && choice.required && (choice.when?.some(isAvailable) ?? true)) {
    const wanted = choice.options.map((option) => option.join(" and ")).join(", or ");
    scope.stale(`The operation needs ${wanted}, which these overrides hide.`);
  }
  return options.length > (choice.required ? 0 : 1) ? [{ ...choice, options }] : [];
}
