import type { SchemaTable, Tool } from "../../runtime/contract/index.js";
import type { Checker } from "../../runtime/contract/validation/checker.js";
import { formatPath } from "../../runtime/util/path.js";
import type { ToolOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { asSentence } from "../model/prose.js";
import type { Operation } from "../readers/reader.js";
import { defined, unlessEmpty } from "../support/util.js";
import { ArgumentPaths } from "./argument-path.js";
import { openChoice, rewriteArguments } from "./arguments.js";
import type { Auth } from "./auth.js";
import { curationOf } from "./curation.js";
import type { Defaults } from "./defaults.js";
import { Edits } from "./edits.js";
import { withReplyKeys } from "./http.js";
import { claimKeyPlace } from "./idempotency.js";
import { keptPaging, readPaging, withPositionArgument } from "./paging.js";
import { readResourcePolicy } from "./resource-policy.js";
import { checkReplyPaths, readShape, withVerdict } from "./result.js";
import { readSecretFields } from "./secret-fields.js";
import type { Selected } from "./select.js";

/** What one API's overrides mean for each of its tools. */
interface ApiSettings {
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

  /** The key under `params` for each `name` there. A tool's own `params` add to those of the defaults. */
  get renamed(): Map<string, string> {
    const all = [this.defaults.overrides, this.selected.overrides].flatMap(({ params = {} }) => Object.entries(params));
    return new Map(all.flatMap(([key, { name }]) => (name === undefined ? [] : [[name, key]])));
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
  const paths = new ArgumentPaths(operation, table, settings.renamed);
  const edits = collectEdits(selected, api, paths);

  const idempotency =
    effect === "read"
      ? undefined
      : (settings.ifFits("idempotency", (key, scope) => claimKeyPlace(key, scope, edits)) ?? base.idempotency);
  if (effect === "read" && selected.overrides.idempotency)
    settings.scopeOf("idempotency").stale(`${operation.operation} is a read, which takes no key.`);
  settings.always("expose", (keys, scope) => edits.expose(keys, scope));
  const rewritten = rewriteArguments(edits, api.checker);
  const paging =
    settings.ifFits("paging", (written, scope) => readPaging(written, scope, paths, rewritten)) ??
    (effect === "read" ? keptPaging(base, rewritten, table) : undefined);

  const shape = settings.ifFits("result_shape", (written, scope) => readShape(written, operation, table, scope));
  if (selected.overrides.response_mode === "extract" && !shape)
    settings.scopeOf("response_mode").error('"extract" needs a "result_shape".');

  const { operation_id, tags } = operation;
  const tool = defined<Tool>({
    name: "",
    api: api.name,
    operation: operation.operation,
    operation_id,
    tags,
    ...base,
    ...describeTool(base, values),
    effect,
    evidence: values.effect ? { override: effect } : base.evidence,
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
    paging,
    ...defined({
      timeout_ms: values.timeout_ms,
      max_input_bytes: values.max_input_bytes,
      max_return_bytes: values.max_return_bytes,
    }),
    permissions: values.permissions,
    resource_policy: settings.always("resource_policy", (policy, scope) =>
      readResourcePolicy(policy, scope, paths, effect),
    ),
    approval: values.approval,
    secret_fields: readSecretFields(selected, api.defaults, table),
    audit: values.audit === "metadata" ? values.audit : undefined,
    rate_limit: settings.always("rate_limit", ({ per_minute, key }, scope) => {
      const path = key === undefined ? undefined : paths.findByAnyName(key, scope.at("key"));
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
    scopes: base.scopes,
    binding: withReplyKeys(operation, settings),
  });
  const curation = edits.isEmpty ? undefined : curationOf(tool, edits);
  return withPositionArgument(curation ? { ...tool, curation } : tool, operation, table);
}

function describeTool(
  base: Operation["tool"],
  { description, use_when, avoid_when }: ToolOverrides,
): Pick<Tool, "description" | "details"> {
  const guidance = [
    ...(use_when ? [`Use when: ${use_when.trim()}`] : []),
    ...(avoid_when ? [`Avoid when: ${avoid_when.trim()}`] : []),
  ];
  const whole = (text: string): string => (guidance.length > 0 ? [text, ...guidance].map(asSentence).join("\n") : text);
  return {
    description: whole(description?.trim() ?? base.description),
    details: description === undefined && base.details !== undefined ? whole(base.details) : undefined,
  };
}
