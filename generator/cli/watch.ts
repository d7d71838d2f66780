import { statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { overridesPath } from "../config/load.js";
import { attempt, displayPath } from "../support/problems.js";
import { Workspace } from "../support/source/workspace.js";
import { type GenerateOptions, generate } from "./generate.js";
import { reportingBadInput } from "./terminal.js";

const POLL_MS = 250;

/** Changes whenever a file that the run may read does. Polled, since watchers lose files that editors save by renaming. */
function fingerprint({ specs, out, overrides }: GenerateOptions): string | undefined {
  return attempt([], () => {
    const { root } = new Workspace(specs, [resolve(out)]);
    // One file may refer to its neighbours.
    const files = [...new Workspace(root, [resolve(out)]).files, overridesPath(root, overrides)];
    return files
      .map((file) => {
        const entry = statSync(file, { throwIfNoEntry: false });
        return `${file} ${entry?.ino} ${entry?.size} ${entry?.mtimeMs}`;
      })
      .join("\n");
  });
}

/** `reach-gen SPECS --watch`. Runs until it is interrupted; bad input only skips a run. */
export async function watch(options: GenerateOptions): Promise<never> {
  new Workspace(options.specs);
  for (;;) {
    const generated = fingerprint(options);
    await reportingBadInput(() => generate(options));
    console.error(`Watching ${displayPath(resolve(options.specs))}. Press Ctrl+C to stop.`);
    let [earlier, latest] = [generated, generated];
    // A change counts once it has stopped, so that half a download is not read.
    while (latest === generated || latest !== earlier) {
      await sleep(POLL_MS);
      [earlier, latest] = [latest, fingerprint(options)];
    }
  }
}
