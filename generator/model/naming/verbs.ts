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
      reopen logout signout unpause convert initialize authorize deauthorize disconnect invalidate renew
      provision promote demote acknowledge resize unset unban unmute unshare deregister reactivate recreate
      rebuild redeploy reinstall reindex reload withdraw enqueue dequeue overwrite logoff`),
    also_noun: list(`post patch change start stop run trigger upload import sync merge copy clone close open lock
      block ban follow star pin link invite join mark pay charge refund capture transfer void finalize archive
      refresh retry resume pause deploy install migrate verify complete expire grant login dispatch signal write
      toggle increment decrement reply share rollback shutdown push advance init ignore redeem rerun abort release
      leave`),
  },
  destructive: {
    plain: list(`delete remove destroy purge erase wipe revoke uninstall terminate truncate expunge deprovision
      decommission teardown`),
    also_noun: list("drop clear prune kill flush del reset evict discard"),
  },
};

/** Mildest first. */
export const EFFECTS = ["read", "write", "destructive"] as const;
const byVerb = (kind: "plain" | "also_noun"): Map<string, Effect> =>
  new Map(EFFECTS.flatMap((effect) => VERBS[effect][kind].map((verb) => [verb, effect] as const)));
const PLAIN = byVerb("plain");
const ALSO_NOUN = byVerb("also_noun");

export const isPlainVerb = (word: string): boolean => PLAIN.has(word);

export const isVerb = (word: string): boolean => PLAIN.has(word) || ALSO_NOUN.has(word);

export const effectOfVerb = (word: string): Effect | undefined => PLAIN.get(word) ?? ALSO_NOUN.get(word);

export const isReadVerb = (word: string): boolean => effectOfVerb(word) === "read";

export const isChangeVerb = (word: string): boolean => isVerb(word) && !isReadVerb(word);

/** These can be nouns too, but hardly ever name something to fetch, as `refund` and `archive` do. */
const ACTS = new Set(
  list(
    "start stop refresh retry resume pause shutdown toggle increment decrement abort expire rollback finalize rerun",
  ),
);

/** Whether a word names a change even where it ends a name that begins like a read: `ViewDrop`, `QueryStop`. */
export const isAct = (word: string): boolean => ACTS.has(word) || effectOfVerb(word) === "destructive";

/** The reading verbs that cannot be the subject of a later verb, as `List` is in `ListClear`. */
export const isOnlyReadVerb = (word: string): boolean => /^(get|fetch|retrieve|find|describe|is|has)$/.test(word);

const LEADING = /^(check|validate|preview|read|watch|count|start|stop|run|trigger|patch)$/;

/** The position of the word that says what an operation does, or -1. */
export function mainVerbIndex(name: readonly string[]): number {
  // In `policy_set_definitions_get` and `ticket_change_query` the earlier verb is part of the subject.
  const reading = name.findLastIndex((word, index) => word === "get" || (word === "query" && index > 1));
  const isMain = (word: string, index: number): boolean => {
    const mayBeNoun = word === "set" || (!isPlainVerb(word) && isChangeVerb(word) && !isAct(word));
    return isVerb(word) && !(mayBeNoun && index > 0 && index < reading && !name.includes("and"));
  };
  const plain = name.findIndex((word, index) => isPlainVerb(word) && isMain(word, index));
  if (plain === -1) return name.findIndex(isMain);
  if (plain === 0 || !LEADING.test(name[0] ?? "")) return plain;
  // `check_list` and `run_delete` end in their verb, but `read_daemon_set` reads, and `start_search_job` starts.
  const isUpdateCheck = /^(check|validate|preview)$/.test(name[0] ?? "") && name[plain] === "update";
  const isNoun = isUpdateCheck || plain < name.length - 1 || (plain > 1 && /^(set|list)$/.test(name[plain] ?? ""));
  return isNoun ? 0 : plain;
}

/** The word that says what an operation does, or "". */
export const mainVerb = (name: readonly string[]): string => name[mainVerbIndex(name)] ?? "";
