import type { Effect } from "../../../runtime/contract/index.js";

const list = (text: string): readonly string[] => text.trim().split(/\s+/);

/**
 * The verbs that Reach knows, by effect. A `plain` verb is hardly ever a noun. One that is `also_noun`
 * (`refund`, `archive`) counts only where a name has no plain verb.
 */
export const VERBS: Readonly<Record<Effect, { plain: readonly string[]; also_noun: readonly string[] }>> = {
  read: {
    plain: list("get list fetch retrieve find search describe show lookup compare"),
    also_noun: list(`read query check count view download export watch preview validate render calculate estimate
      ping head is has exists`),
  },
  write: {
    plain: list(`create add update set put edit modify replace insert upsert send submit enable disable activate
      deactivate approve reject accept decline cancel rename move assign unassign attach detach register unregister
      subscribe unsubscribe publish unpublish restart reboot resend regenerate generate rotate restore unarchive
      unlock unblock unfollow unpin unstar unlink execute apply save append suspend unsuspend dismiss confirm kick
      leave reopen logout signout unpause convert initialize authorize deauthorize disconnect invalidate renew
      provision promote demote acknowledge resize`),
    also_noun: list(`post patch change start stop run trigger upload import sync merge copy clone close open lock
      block ban follow star pin link invite join mark pay charge refund capture transfer void finalize archive reset
      refresh retry resume pause deploy install migrate verify complete expire grant login dispatch signal write
      toggle increment decrement reply share rollback shutdown push advance init ignore redeem rerun abort release`),
  },
  destructive: {
    plain: list("delete remove destroy purge erase wipe revoke uninstall terminate truncate"),
    also_noun: list("drop clear prune kill flush del"),
  },
};

const EFFECTS = ["read", "write", "destructive"] as const;
const byVerb = (kind: "plain" | "also_noun"): Map<string, Effect> =>
  new Map(EFFECTS.flatMap((effect) => VERBS[effect][kind].map((verb) => [verb, effect] as const)));
const PLAIN = byVerb("plain");
const ALSO_NOUN = byVerb("also_noun");

export const isPlainVerb = (word: string): boolean => PLAIN.has(word);

export const isVerb = (word: string): boolean => PLAIN.has(word) || ALSO_NOUN.has(word);

const LEADING = /^(check|validate|preview|read|watch|count|start|stop|run|trigger|patch)$/;

/** The position of the word that says what an operation does, or -1. */
export function mainVerbIndex(name: readonly string[]): number {
  const plain = name.findIndex(isPlainVerb);
  if (plain === -1) return name.findIndex(isVerb);
  if (plain === 0 || !LEADING.test(name[0] ?? "")) return plain;
  // `check_list` and `run_delete` end in their verb, but `read_daemon_set` reads, and `start_search_job` starts.
  const isNoun = plain < name.length - 1 || (plain > 1 && /^(set|list)$/.test(name[plain] ?? ""));
  return isNoun ? 0 : plain;
}

/** The word that says what an operation does, or "". */
export const mainVerb = (name: readonly string[]): string => name[mainVerbIndex(name)] ?? "";

export function stricter(a: Effect, b: Effect): Effect {
  return EFFECTS.indexOf(a) >= EFFECTS.indexOf(b) ? a : b;
}

/** What a name says of its effect: its main verb, and any verb joined to it, as in `get_or_create`. */
export function effectOfName(name: readonly string[]): Effect | undefined {
  const main = mainVerbIndex(name);
  if (main === -1) return undefined;
  const verb = name[main] ?? "";
  const effectOf = (word: string): Effect => PLAIN.get(word) ?? ALSO_NOUN.get(word) ?? "write";
  const next = name[main + 1] ?? "";
  // `check_out` and `read_modify_write` only begin like reads.
  const isCompound = !isPlainVerb(verb) && (/^(in|out)$/.test(next) || (isPlainVerb(next) && next !== "set"));
  const isJoined = (word: string, index: number): boolean =>
    /^(or|and)$/.test(name[index - 1] ?? "") && (index === main + 2 || isPlainVerb(word));
  return [verb, ...(isCompound ? [next] : []), ...name.filter(isJoined)].map(effectOf).reduce(stricter);
}

/**
 * An operation's effect, from what its protocol says (`undefined` if nothing) and the names that it goes by.
 * The stricter wins, and unknown means write.
 */
export function inferEffect(declared: Effect | undefined, ...names: (readonly string[])[]): Effect {
  const known = [declared, ...names.map(effectOfName)].filter((effect) => effect !== undefined);
  // With no method to go by, an export is as likely to send data as to fetch it.
  const isUnknown = known.length === 0 || (declared === undefined && names.some((name) => mainVerb(name) === "export"));
  const effect = known.reduce(stricter, isUnknown ? "write" : "read");
  // In `list_member_delete` the first verb is a noun. Only a name that ends in the act says so.
  const endsDestructively = names.some((name) => PLAIN.get(name.at(-1) ?? "") === "destructive");
  return effect === "write" && endsDestructively ? "destructive" : effect;
}
