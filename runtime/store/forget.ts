import type { ApprovalDetail, ApprovalRow } from "./approvals.js";
import { label, type SealedCall } from "./calls.js";
import type { Cipher } from "./cipher.js";
import type { Param, Sql } from "./database.js";
import { readMeta } from "./migrations.js";
import type { OpenStore } from "./open.js";
import { PERSONAL_TABLES, type PersonalTable } from "./tables.js";
import { IS_OPEN } from "./writes.js";

/** Whose data is erased: a tenant's, a user's, or a user's within a tenant. */
export interface Subject {
  /** Null for the calls that have no tenant. Left out, the user must be known in only one. */
  tenant_id?: string | null;
  user_id?: string;
}

export interface Erasure {
  /** How many rows were erased, by their kind. */
  erased: Record<string, number>;
  /** Writes and jobs that were running. Their results are recorded when they end, so forget again then. */
  running: number;
  /** A whole tenant was named, and the store has calls from before tenants were recorded, which were left. */
  untenanted: boolean;
}

const IS_RUNNING = "state = 'running' AND lease_until >= $now";

/** Erases what a user or a tenant said and was told. What stays of their writes is the digests that stop a second. */
export async function forget({ db, cipher }: OpenStore, subject: Subject): Promise<Erasure> {
  const { tenant_id, user_id } = subject;
  // A user that is misspelt or missing by mistake must not widen this to the whole tenant.
  const isSound = ([name, id]: [string, unknown]) =>
    (name === "tenant_id" && id == null) ||
    ((name === "tenant_id" || name === "user_id") && typeof id === "string" && id !== "");
  if (!(tenant_id || user_id) || !Object.entries(subject).every(isSound))
    throw new TypeError("forget needs a tenant_id, a user_id or both, as text that is not empty, and nothing else.");
  const user = user_id && label(user_id);

  const erasure = await db.transaction({ locks: ["forget"], durable: true, slow: true }, async (tx) => {
    const upgradedAt = Number((await readMeta(tx, "untenanted_until")) ?? 0);
    const isOld = ({ untenanted }: PersonalTable) => (untenanted ? `${untenanted} < ${upgradedAt}` : "1 = 0");
    if (user && upgradedAt) await labelOldRows(tx, cipher, user);
    const tenant =
      tenant_id === undefined ? await onlyTenantOf(tx, user as string, isOld) : tenant_id && label(tenant_id);

    const params: Param[] = [tenant, user].filter((id) => typeof id === "string");
    const whose = (table: PersonalTable) => {
      if (!user) return "tenant_id = $1";
      if (tenant === null) return "user_id = $1 AND tenant_id IS NULL";
      // A row from before tenants were recorded may be this user's.
      return `user_id = $2 AND (tenant_id = $1 OR (tenant_id IS NULL AND ${isOld(table)}))`;
    };
    const running = await tx.all(
      `SELECT 1 FROM reach_writes WHERE ${IS_OPEN} AND ${IS_RUNNING} AND ${whose({ name: "writes" })}
      UNION ALL SELECT 1 FROM reach_jobs WHERE write_id IS NULL AND ${IS_RUNNING} AND ${whose({ name: "jobs" })}`,
      params,
    );
    const erased: Erasure["erased"] = {};
    for (const table of PERSONAL_TABLES) {
      const { name, kept } = table;
      const deleted = await tx.run(
        `DELETE FROM reach_${name} WHERE ${whose(table)} AND NOT ${kept?.where ?? "1 = 0"}`,
        params,
      );
      erased[name] =
        deleted + (kept ? await tx.run(`UPDATE reach_${name} SET ${kept.set} WHERE ${whose(table)}`, params) : 0);
    }
    if (!user) await tx.run("DELETE FROM reach_usage WHERE tenant_id = $1", params);
    if (!user) await tx.run("DELETE FROM reach_totals WHERE scope = 'tenant ' || $1", params);
    await recordBareDoubts(tx, cipher);
    const old = user ? [] : await tx.all("SELECT 1 FROM reach_calls WHERE started_at < $1 LIMIT 1", [upgradedAt]);
    return { erased, running: running.length, untenanted: old.length > 0 };
  });
  await db.scrub();
  return erasure;
}

/** In version 1 of the store, only a call had a column for its user. */
async function labelOldRows(tx: Sql, cipher: Cipher, user: string): Promise<void> {
  for (const table of ["reach_writes", "reach_jobs"]) {
    const calls = "SELECT id FROM reach_calls WHERE user_id = $1 AND tenant_id IS NULL";
    await tx.run(`UPDATE ${table} SET user_id = $1 WHERE user_id IS NULL AND id IN (${calls})`, [user]);
  }
  for (const { id, sealed } of await tx.all<ApprovalRow>(
    "SELECT id, sealed FROM reach_approvals WHERE caller IS NULL",
  )) {
    if (label(cipher.open<ApprovalDetail>(id, sealed).user_id ?? "") === user)
      await tx.run("UPDATE reach_approvals SET user_id = $2 WHERE id = $1", [id, user]);
  }
}

/** The same user id in two tenants is two people. */
async function onlyTenantOf(tx: Sql, user: string, isOld: (table: PersonalTable) => string): Promise<string | null> {
  const queries = PERSONAL_TABLES.map(
    (table) =>
      `SELECT tenant_id FROM reach_${table.name} WHERE user_id = $1 AND NOT (tenant_id IS NULL AND ${isOld(table)})`,
  );
  const rows = await tx.all<{ tenant_id: string | null }>(queries.join(" UNION "), [user]);
  const tenants = rows.map(({ tenant_id }) => tenant_id);
  if (tenants.length <= 1) return tenants[0] ?? null;
  const names = tenants.map((tenant) => (tenant === null ? "no tenant" : JSON.stringify(tenant))).sort();
  throw new RangeError(`This user id has records under ${names.join(", ")}. Nothing was erased: say which is meant.`);
}

/** An operator finds a write in doubt by its call's record. Where that is gone, this leaves one that names only the tool. */
export async function recordBareDoubts(tx: Sql, cipher: Cipher): Promise<void> {
  const bare: SealedCall = {
    caller: {},
    sensitive: [],
    from_model: false,
    metadata_only: true,
    context: {},
    rules: [],
    attempts: [],
    steps: {},
    tokens: { arguments: 0, result: 0 },
  };
  const doubts = await tx.all<{ id: string }>(
    `SELECT id FROM reach_writes WHERE ${IS_OPEN} AND NOT EXISTS (SELECT 1 FROM reach_calls WHERE id = reach_writes.id)`,
  );
  for (const { id } of doubts) {
    await tx.run(
      `INSERT INTO reach_calls (id, started_at, ended_at, tenant_id, tool, outcome, duration_ms, tokens, drifted, sealed)
      SELECT id, started_at, started_at, tenant_id, tool, 'running', 0, 0, 0, $2 FROM reach_writes WHERE id = $1
      ON CONFLICT (id) DO NOTHING`,
      [id, cipher.seal(id, bare)],
    );
  }
}
