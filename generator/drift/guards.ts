import { callerPath, eachRule } from "../../runtime/contract/argument-rules.js";
import type { Restriction } from "../../runtime/contract/curation.js";
import type { Policy, ResourcePolicy, Role, Tool } from "../../runtime/contract/index.js";
import { shapeOf } from "../../runtime/contract/shape.js";
import { approvalOf, grants, SCOPES } from "../../runtime/core/policy/access.js";
import { pinnedPaths } from "../../runtime/core/policy/second-values.js";
import { own } from "../../runtime/util/json.js";
import { formatPath, parsePath } from "../../runtime/util/path.js";
import { canonical, mapMembers } from "../../runtime/util/values.js";
import { capitalised } from "../model/naming/words.js";
import { unique } from "../support/util.js";
import { fromTo, show, type Unsited } from "./change.js";

/** Whether a change lets a call do or reveal something that it could not. */
type Loosens<T> = (before: T | undefined, after: T | undefined) => boolean;

/** Every list in a guard is a set. */
const sorted = (value: unknown): unknown =>
  Array.isArray(value) ? value.map(canonical).sort() : mapMembers(value, sorted);

function compare<T>(name: string, before: T | undefined, after: T | undefined, loosens: Loosens<T>): Unsited[] {
  if (before === after || canonical(sorted(before)) === canonical(sorted(after))) return [];
  const removed = after === undefined && `was removed. It was ${show(before)}`;
  const happened = removed || (before === undefined ? `was added: ${show(after)}` : `changed ${fromTo(before, after)}`);
  const rule = loosens(before, after) ? "guard-loosened" : "guard-changed";
  return [{ rule, text: `${capitalised(name)} ${happened}.`, before, after }];
}

const isRemoved: Loosens<unknown> = (_, after) => after === undefined;
const isReplaced: Loosens<unknown> = (before) => before !== undefined;
const rises: Loosens<number> = (before = Infinity, after = Infinity) => after > before;
const falls: Loosens<number> = (before = -Infinity, after = -Infinity) => after < before;
const losesMember: Loosens<readonly unknown[]> = (before = [], after = []) => {
  const kept = new Set(after.map(canonical));
  return before.some((member) => !kept.has(canonical(member)));
};
const gainsMember: Loosens<readonly unknown[]> = (before, after) =>
  before !== undefined && (after === undefined || losesMember(after, before));

const APPROVALS = ["none", "confirm", "dual", "deny"];

function compareApproval(before: Tool, after: Tool): Unsited[] {
  const [old, now] = [approvalOf(before), approvalOf(after)];
  // A default approval that changed because the effect did is reported as the change of effect.
  if (old === now || before.approval === after.approval) return [];
  const told = (tool: Tool): string => `"${approvalOf(tool)}"${tool.approval ? "" : ` (the default for its effect)`}`;
  const rule = APPROVALS.indexOf(now) < APPROVALS.indexOf(old) ? "guard-loosened" : "guard-changed";
  return [{ rule, text: `"approval" changed from ${told(before)} to ${told(after)}.`, before: old, after: now }];
}

/** With roles, a tool without `permissions` is for nobody. Without roles, it is for everybody. */
const loosensPermissions =
  (old: Policy, now: Policy): Loosens<readonly string[]> =>
  (before, after) => {
    if (before === undefined) return old.roles !== undefined;
    return !(after === undefined && now.roles) && losesMember(before, after);
  };

const loosensResource =
  ({ roles = {} }: Policy): Loosens<ResourcePolicy> =>
  (before, after) => {
    // Until it has a policy, a tool is closed to the roles with a narrow scope.
    if (!before)
      return after?.rule === "any" && Object.values(roles).some(({ data_scope = "all" }) => data_scope !== "all");
    if (!after || before.rule === "any") return before.rule !== "any";
    const target = ({ param, result, owner }: ResourcePolicy): string => canonical([param, result, owner]);
    const isWider = after.rule !== before.rule && (after.rule ?? "self_only") !== "self_only";
    return isWider || losesMember(after.roles, before.roles) || target(before) !== target(after);
  };

/** With a `key`, each of its values has the whole limit to itself. */
const loosensRate: Loosens<NonNullable<Tool["rate_limit"]>> = (before, after) =>
  before !== undefined &&
  (rises(before.per_minute, after?.per_minute) || ![undefined, before.key].includes(after?.key));

function loosensLimit(key: string): Loosens<never> {
  if (key === "enum") return gainsMember;
  if (/^(max|exclusiveMax)/.test(key)) return rises;
  return /^(min|exclusiveMin)/.test(key) ? falls : isReplaced;
}

/** A tighter limit shows in the input's schema, as one that the spec loosens does. Only the overrides' own are guards. */
function compareRestrictions(before: Tool, after: Tool): Unsited[] {
  const limits = Object.entries(before.curation?.restrictions ?? {})
    .filter(([path]) => callerPath(parsePath(path), after) !== undefined)
    .flatMap(([path, old]) => {
      const now: Restriction = own(after.curation?.restrictions, path) ?? {};
      return (Object.keys(old) as (keyof Restriction)[]).flatMap((key) => {
        const name = `"${key === "demanded" ? "required" : key}" of "${path}"`;
        return compare(name, old[key] as never, now[key] as never, loosensLimit(key));
      });
    });
  const exposed = compare('"expose"', before.curation?.exposed, after.curation?.exposed, gainsMember);
  return [...limits, ...exposed].filter(({ rule }) => rule === "guard-loosened");
}

const maskedPaths = ({ arguments: rules }: Tool): string[] =>
  [...eachRule(rules)].flatMap(([path, { sensitive }]) => (sensitive ? formatPath(path) : []));

/** The paths that `list` gives for the old tool and not for the new. */
function lostPaths(before: Tool, after: Tool, list: (tool: Tool) => string[]): string[] {
  const kept = list(after);
  return list(before).filter((path) => !kept.includes(path));
}

/** The keys of a tool that are judged here. */
export const GUARD_KEYS =
  "approval permissions resource_policy rate_limit secret_fields audit idempotency repeatable curation".split(" ");

/** What changed in the limits that the overrides put on one tool. `policies` are the old catalog's and the new one's. */
export function compareGuards(before: Tool, after: Tool, [old, now]: readonly [Policy, Policy]): Unsited[] {
  const key = <K extends keyof Tool & string>(name: K, loosens: Loosens<NonNullable<Tool[K]>>): Unsited[] =>
    compare(`"${name}"`, before[name] ?? undefined, after[name] ?? undefined, loosens);
  const loosened = (text: string): Unsited => ({ rule: "guard-loosened", text });
  return [
    ...compareApproval(before, after),
    ...key("permissions", loosensPermissions(old, now)),
    ...key("resource_policy", loosensResource(now)),
    ...key("rate_limit", loosensRate),
    ...key("secret_fields", losesMember),
    ...key("audit", isRemoved),
    ...compareRestrictions(before, after),
    ...(shapeOf(before) && !shapeOf(after)
      ? [loosened("The result is no longer shaped, so the whole reply comes through.")]
      : []),
    ...lostPaths(before, after, maskedPaths).map((path) => loosened(`"${path}" is no longer masked.`)),
    // A default pin follows a field's name, so it is lost without a stale override when the upstream renames the field.
    ...lostPaths(before, after, (tool) => pinnedPaths(tool).map(formatPath)).map(
      (path): Unsited => ({ rule: "pin-removed", text: `"${path}" is no longer pinned.` }),
    ),
  ];
}

/** What changed in whether a write can be sent twice. A spec decides this as often as the overrides do. */
export const compareResending = (before: Tool, after: Tool): Unsited[] => [
  ...compare('"idempotency"', before.idempotency, after.idempotency, isRemoved),
  ...compare('"repeatable"', before.repeatable, after.repeatable, (_, is) => after.effect !== "read" && is === true),
];

const loosensRole: Loosens<Role> = (before, after) =>
  after !== undefined &&
  (before === undefined ||
    SCOPES.indexOf(after.data_scope ?? "all") > SCOPES.indexOf(before.data_scope ?? "all") ||
    after.permissions.some((permission) => !grants(before, permission)));

/** What changed in the limits on the whole catalog. */
export function comparePolicies(before: Policy, after: Policy): Unsited[] {
  const each = <T>(
    records: (Readonly<Record<string, T | undefined>> | undefined)[],
    name: string,
    loosens: Loosens<T>,
  ) =>
    unique(records.flatMap((record) => Object.keys(record ?? {}))).flatMap((key) =>
      compare(`${name} "${key}"`, own(records[0], key), own(records[1], key), loosens),
    );
  const [oldRoles, roles] = [before, after].map((policy) => policy.roles && Object.keys(policy.roles));
  return [
    ...(oldRoles && roles
      ? each([before.roles, after.roles], "the role", loosensRole)
      : compare('"roles"', oldRoles, roles, isRemoved)),
    ...each([before.rate_limit, after.rate_limit], "the rate limit", rises),
    ...compare('"circuit_breaker"', before.circuit_breaker, after.circuit_breaker, () => false),
    ...compare('"notify"', before.notify, after.notify, () => false),
  ];
}

export const isLoosening = ({ rule }: Unsited): boolean => rule === "guard-loosened" || rule === "pin-removed";
