import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../generator/specs.js";
import { CLIENT, startProvider } from "../helpers/oauth-provider.js";
import { builtSoundly, opened } from "../helpers/project.js";
import { scratch } from "../runtime/support.js";
import { startPostgres } from "./postgres.js";

const STORES = {
  SQLite: () => join(scratch(), "reach.db"),
  async PostgreSQL() {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    return postgres.createDatabase();
  },
};

test.each(Object.keys(STORES))("four processes never lose one rotating token, on %s", async (kind) => {
  const provider = await startProvider();
  const { catalog } = await builtSoundly(shop(...provider.spec));
  const options = { catalog, env: CLIENT, store: await STORES[kind](), key: "test-only-key-of-thirty-two-characters" };
  const context = { user_id: "ann" };
  const { connections } = opened(catalog, options).reach;
  const page = await connections.begin("shop", context, { redirectUri: "https://app.example/back" });
  await connections.finish(provider.consent(page, "ann"), context);

  const workers = [1, 2, 3, 4].map(() => fork(join(import.meta.dirname, "refresh-worker.js")));
  for (const worker of workers) onTestFinished(() => void worker.kill("SIGKILL"));
  async function round() {
    for (const worker of workers) worker.send({ options, context });
    const results = await Promise.all(workers.map(async (worker) => (await once(worker, "message"))[0]));
    expect(results.map(({ data, error }) => error ?? data.user)).toEqual(Array(4).fill("ann"));
  }

  // The API refuses the token: all four learn of it at once, and one refreshes.
  for (let count = 1; count <= 100; count++) {
    provider.expire();
    await round();
    expect(provider.grants[0].refreshes).toBe(count);
  }
  // Each token is due when it arrives: all four want to refresh in every round.
  provider.settings.expires_in = 0;
  provider.expire();
  for (let count = 0; count < 25; count++) await round();
  expect(provider.grants).toMatchObject([{ user: "ann" }]);
  expect(provider.grants[0].ended).toBeUndefined();
});
