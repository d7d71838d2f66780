import { IS_OPEN, REPEAT_WINDOW_MS } from "./writes.js";

/** A table that holds what callers and upstreams said. It has the columns `id`, `tenant_id`, `user_id` and `sealed`. */
export interface PersonalTable {
  /** Also the word for its rows in a report. */
  name: string;
  /** The column with each row's time, in a table that version 1 of the store had, which recorded no tenant. */
  untenanted?: string;
  /** Rows that `forget` must keep, and what it sets in them. It deletes the others. */
  kept?: { where: string; set: string };
}

const STOPS_A_WRITE = `(${IS_OPEN} OR (state = 'succeeded' AND (key_digest IS NOT NULL OR ended_at > $now - ${REPEAT_WINDOW_MS})))`;

/** `forget` erases from each of these, and a rotation encrypts each anew. Their `sealed` is sealed under their `id`. */
export const PERSONAL_TABLES: readonly PersonalTable[] = [
  { name: "calls", untenanted: "started_at" },
  {
    name: "writes",
    untenanted: "started_at",
    kept: {
      where: STOPS_A_WRITE,
      // A doubt stays in its tenant, whose operators are to settle it.
      set: `sealed = NULL, user_id = NULL, tenant_id = CASE WHEN ${IS_OPEN} THEN tenant_id END`,
    },
  },
  { name: "approvals", untenanted: "created_at" },
  { name: "jobs", untenanted: "created_at" },
  { name: "runs" },
  { name: "journal" },
  { name: "connections" },
  { name: "consents" },
];
