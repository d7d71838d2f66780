import { eachRule } from "../../contract/argument-rules.js";
import { layoutOf } from "../../contract/bindings/request-layout.js";
import type { Caller } from "../../contract/caller.js";
import { idOf } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import { reachableNames } from "../../contract/schema/schema.js";
import type { Cipher } from "../../store/cipher.js";
import { callDigest, callerDigest, keyDigest } from "../../store/digests.js";
import type { WriteIdentity } from "../../store/writes.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import { fieldsOf } from "../../util/steps.js";
import { cached, mapMembers, withField } from "../../util/values.js";
import { withoutNumerals } from "../arguments/spelling.js";
import type { Call } from "./call.js";

/** Equal for the same caller, tool and final arguments. */
export const fingerprintOf = (cipher: Cipher, { caller, tool, args }: Call): string =>
  cipher.digest("repeat", caller, tool.name, lasting(tool, args));

export function writeIdentityOf(cipher: Cipher, call: Call, caller: Caller): WriteIdentity {
  const { tool, args, context } = call;
  const key = idOf(context.idempotency_key);
  const resource = updatedResource(call);
  return {
    caller: callerDigest(cipher, caller),
    tool: tool.name,
    fingerprint: callDigest(cipher, caller, tool.name, lasting(tool, args)),
    keyDigest: key === undefined ? null : keyDigest(cipher, caller, key),
    resource: resource ? cipher.digest("resource", call.caller.tenant, tool.api, resource) : null,
  };
}

const definitions = new WeakMap<Cipher, WeakMap<Tool, string>>();

/** A digest of the tool, its API and the schemas of its input. */
export function definitionOf(cipher: Cipher, { tool, api: { schemas, ...api } }: Call): string {
  return cached(
    cached(definitions, cipher, () => new WeakMap<Tool, string>()),
    tool,
    () =>
      cipher.digest(
        tool,
        api,
        [...reachableNames([tool.input], schemas)].sort().map((name) => schemas[name]),
      ),
  );
}

/** What an approval is good for. It changes with the caller, the final arguments, the tool and where it sends. */
export function bindingOf(cipher: Cipher, call: Call): string {
  const { tool, caller, args, services } = call;
  const definition = definitionOf(cipher, call);
  const fingerprint = callDigest(cipher, caller, tool.name, lasting(tool, args));
  const url = services.urlOf(call.api, call.context);
  // Another spelling of a number is the same write to the repeat guard, but not what the approver saw.
  const spelling = call.spelledArgs === args ? [] : [lasting(tool, withoutNumerals(call.spelledArgs, String))];
  return cipher.digest(
    "approval",
    fingerprint,
    definition,
    url,
    ...(caller.session ? [caller.session] : []),
    ...spelling,
  );
}

export function withUpstreamKey({ idempotency }: Tool, args: Fields, key: string): Fields {
  return idempotency && "field" in idempotency ? withField(args, fieldsOf(idempotency.field), key) : args;
}

/** The arguments without what Reach makes anew for each call, which would hide that two calls are the same. */
function lasting(tool: Tool, args: Fields): Fields {
  const traced = [...eachRule(tool.arguments)].filter(([, { from }]) => from === "trace_id");
  return traced.reduce((rest, [path]) => without(rest, path) as Fields, withUpstreamKey(tool, args, ""));
}

function without(value: unknown, path: readonly string[]): unknown {
  if (path.length === 0) return "";
  return mapMembers(value, (member, key) => {
    if (typeof key === "number") return without(member, path);
    return key === path[0] ? without(member, path.slice(1)) : member;
  });
}

/** Verbs that set a state. Unlike a payment or a message, one of these is undone by the next. */
const UPDATE_VERB =
  /^(update|set|put|patch|edit|modify|change|rename|move|scale|resize|(en|dis)able|(de)?activate|close|reopen|pause|resume|start|stop|(un)?(lock|archive|assign|suspend))(_|[A-Z]|$)/;
const ID_NAME = /(^|_)(id|uuid|key)$|[a-z](Id|ID)$/;

/** What names the resource that an update changes. Undefined for any other write. */
function updatedResource({ tool, args }: Call): unknown[] | undefined {
  const { resource, isUpdate } = layoutOf(tool.binding);
  if (!isUpdate && !UPDATE_VERB.test(tool.name)) return undefined;
  if (resource) return resource.map((part) => (typeof part === "string" ? part : String(own(args, part.argument))));
  const fields = Object.entries(args).flatMap((field) => (isRecord(field[1]) ? Object.entries(field[1]) : [field]));
  // An id that is the update's new value, such as an assignee's, comes after the plain `id` or `name`.
  for (const pattern of [/^(id|uuid|key)$/, /^name$/, ID_NAME]) {
    const id = fields.find(([name, value]) => pattern.test(name) && idOf(value));
    if (id) return [idOf(id[1])];
  }
  // With nothing named to change, these add something, as `put_record` and `move_money` do.
  return !isUpdate && /^(put|move)/.test(tool.name) ? undefined : [tool.name.replace(UPDATE_VERB, "")];
}
