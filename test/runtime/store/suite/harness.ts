import { onTestFinished, vi } from "vitest";
import { Cipher } from "../../../../runtime/store/cipher.js";
import { locationOf } from "../../../../runtime/store/location.js";
import { openStore } from "../../../../runtime/store/open.js";
import { integer, setUp, string, write } from "../../support.js";

export const KEY = "a key for tests, and for nothing else";

const TIMES = {
  reach_calls: ["started_at", "ended_at"],
  reach_writes: ["started_at", "ended_at", "lease_until"],
  reach_approvals: ["created_at", "expires_at"],
  reach_slots: ["at"],
  reach_buckets: ["booked_at", "last_at"],
  reach_usage: ["at"],
};

/** As `setUp`, on a fresh store from `newStore`, with ways to look into it and to let time pass. */
export const harnessFor =
  (newStore) =>
  async (tools, options = {}) => {
    const store = await newStore();
    const world = await setUp(tools, { store, key: KEY, ...options });
    let direct: ReturnType<typeof openStore> | undefined;
    const database = async () => {
      direct ??= openStore({ location: locationOf(store), secret: KEY });
      return (await direct).db;
    };
    onTestFinished(async () => (await direct)?.db.close());
    return {
      ...world,
      store,
      database,
      /** A server's clock cannot be faked, so everything in the store is made older instead. */
      async pass(ms) {
        for (const [table, columns] of Object.entries(TIMES)) {
          const changes = columns.map((column) => `${column} = ${column} - ${ms}`);
          await (await database()).run(`UPDATE ${table} SET ${changes.join(", ")}`);
        }
      },
    };
  };

/** Gives a function that says how many stored values have been decrypted from now on. */
export function countOpenings() {
  const open = vi.spyOn(Cipher.prototype, "open");
  onTestFinished(() => open.mockRestore());
  return () => open.mock.calls.length;
}

export const codeOf = (result) => (result.ok ? "ok" : result.error.code);

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A handler that answers with each of `replies` in turn, and then with the last. */
export function inTurn(...replies) {
  return (request, response) => {
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    if (reply === "drop") return response.destroy();
    if (reply === "hang") return undefined;
    if (typeof reply === "function") return reply(request, response);
    return typeof reply === "number" ? response.writeHead(reply).end() : reply;
  };
}

export const ann = { user_id: "ann" };
export const bob = { user_id: "bob" };
export const pay = write("pay", { amount: integer, note: string });
export const keyed = (idempotency_key, caller = ann) => ({ ...caller, idempotency_key });
