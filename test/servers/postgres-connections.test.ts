import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { openPostgres } from "../../runtime/store/postgres.js";
import { codeOf, collect, KEY, keyed, pay } from "../runtime/store/suite/harness.js";
import { read, scratch, setUp } from "../runtime/support.js";
import { live, READ, sql } from "../runtime/transports/support.js";
import { startPostgres } from "./postgres.js";
import { startRelay } from "./support/relay.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

async function distant(poolSize = 10) {
  const relay = await startRelay(await postgres.createDatabase(), 20);
  const db = openPostgres(relay.url, poolSize);
  onTestFinished(() => db.close().then(relay.close));
  await db.run("CREATE TABLE t (x INTEGER PRIMARY KEY)");
  relay.roundTrips = 0;
  return { relay, db };
}

test("statements that do not wait for each other share a round trip", async () => {
  const { relay, db } = await distant();
  await db.transaction({ locks: ["a", "b"], durable: true }, async (tx) => {
    await Promise.all([tx.all("SELECT * FROM t"), tx.now()]);
    for (const x of [1, 2]) tx.queue("INSERT INTO t VALUES ($1)", [x]);
  });
  expect(relay.roundTrips).toBe(2);
  await db.transaction({ locks: ["a"] }, (tx) => tx.queue("INSERT INTO t VALUES (3)"));
  const [rows, now] = await db.read((each) => Promise.all([each.all("SELECT * FROM t"), each.now()]));
  expect([rows.length, Math.abs(now - Date.now()) < 60_000, relay.roundTrips]).toEqual([3, true, 4]);
});

test("a queued statement that fails undoes the others, and is named", async () => {
  const { db } = await distant();
  const twice = db.transaction({}, (tx) => [1, 1, 2].map((x) => tx.queue("INSERT INTO t VALUES ($1)", [x])));
  await expect(twice).rejects.toThrow("duplicate key");
  expect(await db.all("SELECT * FROM t")).toEqual([]);
});

test("those who wait for a lock hold no connection, and one who gives up lets nobody overtake", async () => {
  const { relay, db } = await distant();
  const order = [];
  const quitter = new AbortController();
  const all = [0, 1, 2, 3].map((n) =>
    db.transaction({ locks: ["same"], signal: n === 1 ? quitter.signal : undefined }, async (tx) => {
      await tx.now();
      order.push(n);
    }),
  );
  quitter.abort();
  await Promise.allSettled(all);
  expect([order, relay.connections()]).toEqual([[0, 2, 3], 1]);
});

test("a caller's many reads keep another's from a connection for one round trip at most", async () => {
  const { db } = await distant(1);
  const order = [];
  const users = ["ann", "ann", "ann", "ann", "bob"];
  await Promise.all(
    users.map((user) => db.read((each) => each.now(), { caller: { user } }).then(() => order.push(user))),
  );
  expect(order).toEqual(["ann", "ann", "bob", "ann", "ann"]);
});

test("a signal ends the wait for a reply, for the pool and for a new connection", async () => {
  const { relay, db } = await distant(2);
  relay.isSilent = true;
  const signal = AbortSignal.timeout(100);
  const ended = await Promise.allSettled([1, 2, 3].map(() => db.read((each) => each.now(), { signal })));
  expect(ended.map(({ reason }) => reason.message)).toEqual(Array(3).fill("The store did not answer in time."));
  relay.isSilent = false;
  relay.cut();
  expect(await db.all("SELECT * FROM t")).toEqual([]);
});

describe("through PgBouncer in transaction mode", () => {
  test("the store keeps its promises", async () => {
    const store = await postgres.behindPgBouncer(await postgres.createDatabase());
    const policy = { rate_limit: { global_per_minute: 1000 } };
    const { reach, open, requests } = await setUp([pay, read("get")], { store, key: KEY, policy });
    const calls = [reach, open(), open()].flatMap((replica) =>
      Array.from({ length: 10 }, (_, amount) => [
        replica.call(pay, { amount }, keyed(`k${amount}`)),
        replica.call(read("get"), {}),
      ]).flat(),
    );
    expect((await Promise.all(calls)).map(codeOf)).toEqual(Array(60).fill("ok"));
    expect(requests.filter(({ method }) => method === "POST")).toHaveLength(10);
    expect(await collect(reach.audit.records())).toHaveLength(60);
  });

  test("a tool's query is cancelled", async () => {
    const REACH_DB_URL = await postgres.behindPgBouncer(await postgres.createDatabase());
    const tools = [sql("nap", "SELECT pg_sleep(602)", {}, READ)];
    const { error } = await live({ "db.tools.json": tools }, { env: { REACH_DB_URL } });
    const naps = () => postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    const controller = new AbortController();
    const failed = error("nap", {}, {}, { signal: controller.signal });
    await vi.waitFor(async () => expect(await naps()).toHaveLength(1), 10_000);
    controller.abort();
    expect((await failed).code).toBe("cancelled");
    await vi.waitFor(async () => expect(await naps()).toHaveLength(0), 10_000);
  });
});

test("sslmode means what it does to libpq", async () => {
  const folder = scratch();
  const certificate = (name, address) => {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=IP:${address}`;
    const files = ["-out", join(folder, name), "-keyout", join(folder, `${name}.key`)];
    execFileSync("openssl", [...request.split(" "), ...files], { stdio: "pipe" });
    return join(folder, name);
  };
  const [named, misnamed] = [certificate("named", "127.0.0.1"), certificate("misnamed", "127.0.0.2")];
  const url = await postgres.createDatabase();
  async function outcomes(...queries) {
    const found = [];
    for (const query of queries) {
      const db = openPostgres(`${url}?${query}`, 1);
      const asking = db.all("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
      found.push(
        await asking.then(
          ([{ ssl }]) => (ssl ? "tls" : "plain"),
          () => "refused",
        ),
      );
      await db.close();
    }
    return found.join(" ");
  }
  const offer = async (file) => {
    await postgres.useCertificate(readFileSync(file), readFileSync(`${file}.key`));
    await vi.waitFor(async () => expect(await outcomes(`sslmode=verify-ca&sslrootcert=${file}`)).toBe("tls"), 10_000);
  };
  const modes = ["", ...["disable", "allow", "prefer", "require", "verify-full", "requier"].map((m) => `sslmode=${m}`)];
  const trusting = (file) => ["require", "verify-ca", "verify-full"].map((m) => `sslmode=${m}&sslrootcert=${file}`);

  expect(await outcomes(...modes)).toBe("plain plain plain plain refused refused refused");
  await offer(misnamed);
  expect(await outcomes(...modes)).toBe("tls plain plain tls tls refused refused");
  expect(await outcomes(...trusting(misnamed), "sslmode=verify-ca")).toBe("tls tls refused refused");
  expect(await outcomes(...trusting(named))).toBe("refused refused refused");
  await offer(named);
  expect(await outcomes(...trusting(named))).toBe("tls tls tls");
});
