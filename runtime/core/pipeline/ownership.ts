import { callerName, cannotBeGiven, sameValue } from "../../contract/argument-rules.js";
import { idOf } from "../../contract/context.js";
import type { DataScope, ResourcePolicy } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import { isRecord, own } from "../../util/json.js";
import type { Step } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { cached } from "../../util/values.js";
import { withoutNumerals } from "../arguments/spelling.js";
import { allowedOwners } from "../policy/owners.js";
import { filterReply, type OwnedAmong } from "../policy/reply-filter.js";
import { pinnedPaths, secondValue } from "../policy/second-values.js";
import type { Call } from "./call.js";
import { lookUpOwner } from "./owner-lookup.js";
import { denied } from "./permissions.js";

const MAX_LOOKUPS = 200;
const LOOKUPS_AT_ONCE = 8;

/** Gives the part of a reply that the caller may see, or throws. */
export type ReplyFilter = (data: unknown) => Promise<{ data: unknown; removed: number }>;

export function refuseSecondPins({ tool, args }: Call): void {
  for (const path of pinnedPaths(tool)) {
    const name = secondValue(tool, args, path);
    if (name !== undefined) throw cannotBeGiven(name).by("pinned");
  }
}

/** Checks the resource that the arguments name. Where the policy is about the reply, gives the filter for it. */
export async function checkOwnership(call: Call, scope: DataScope): Promise<ReplyFilter | undefined> {
  const { tool, context, trail } = call;
  const policy = tool.resource_policy;
  if (policy === undefined) return undefined;
  const name = policy.rule ?? "self_only";
  const rule = `resource_policy:${name === "scoped" ? `scoped:${scope}` : name}`;
  trail.rules.push(rule);
  const owners = allowedOwners(policy, scope, context);
  if (owners === "all") return undefined;
  if (owners.size === 0) throw denied(`${tool.name} needs to know who calls, and context.user_id is missing.`, rule);

  const keepOwned = ownedAmong(call, policy, owners, rule);
  const refusal = denied(
    `${tool.name} may only be used on the caller's own data, and this is not known to be theirs.`,
    rule,
  );
  if (policy.param !== undefined) {
    const resources = namedResources(call, policy, policy.param, rule);
    if (!(await keepOwned(resources)).every(Boolean)) throw refusal;
  } else if (policy.result === undefined || tool.effect !== "read") {
    // A look at the reply would come too late for a write.
    throw refusal;
  }
  if (policy.result === undefined) return undefined;
  const path = stepsOf(policy.result);
  return async (data) => {
    const filtered = await filterReply(data, path, keepOwned);
    if (filtered.data === undefined) throw refusal;
    return filtered;
  };
}

const flat = (value: unknown): unknown[] => [value].flat(Number.POSITIVE_INFINITY);

function namedResources({ tool, spelledArgs }: Call, policy: ResourcePolicy, param: string, rule: string): unknown[] {
  // An upstream may take `1.10` and `1.1` for two resources, so the one that is sent is the one to check.
  const args = withoutNumerals(spelledArgs, String);
  const path = stepsOf(param);
  const resources = flat(readEach(args, path));
  const shown = param.replace(/^\w+/, (name) => callerName(tool.arguments, name));
  // With no resource named, the upstream would choose, and might choose all.
  if (resources.length === 0 || resources.some((resource) => resource === undefined || resource === null)) {
    throw new Stop("denied", `${tool.name} may only be used on the caller's own data. Say whose, in ${shown}.`).by(
      rule,
    );
  }
  const isNamed = (value: unknown) => value === undefined || resources.some((resource) => sameValue(resource, value));
  const second =
    policy.twins?.find((twin) => !flat(readEach(args, stepsOf(twin))).every(isNamed)) ?? secondValue(tool, args, path);
  if (second === undefined) return resources;
  throw new Stop("denied", `${second} names other data than ${shown} does. Leave it out.`).by(rule);
}

/** As `readPath`, but a list on the way stands for each of its items, whether or not the path says so. */
function readEach(value: unknown, path: readonly Step[]): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (Array.isArray(value)) {
    const inner = typeof step === "string" ? path : rest;
    return value.length === 0 ? undefined : value.map((item) => readEach(item, inner));
  }
  return readEach(typeof step === "string" && isRecord(value) ? own(value, step) : undefined, rest);
}

function ownedAmong(call: Call, { owner }: ResourcePolicy, owners: ReadonlySet<string>, rule: string): OwnedAmong {
  const isAllowed = (found: unknown) => flat(found).some((id) => owners.has(idOf(id) ?? ""));
  if (owner === undefined) return async (resources) => resources.map(isAllowed);
  const verdicts = new Map<string, Promise<boolean>>();
  const isOwned = (resource: unknown) => {
    const id = idOf(resource);
    return (
      id !== undefined && cached(verdicts, id, async () => isAllowed(await lookUpOwner(call, owner, resource, rule)))
    );
  };
  return async (resources) => {
    if (new Set(resources).size > MAX_LOOKUPS) {
      throw new Stop("denied", `The owners of more than ${MAX_LOOKUPS} items cannot be checked. Ask for fewer.`).by(
        rule,
      );
    }
    const owned: boolean[] = [];
    for (let start = 0; start < resources.length; start += LOOKUPS_AT_ONCE) {
      const batch = resources.slice(start, start + LOOKUPS_AT_ONCE).map(isOwned);
      await Promise.allSettled(batch);
      owned.push(...(await Promise.all(batch)));
    }
    return owned;
  };
}
