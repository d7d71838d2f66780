// Follows a page of the manual as a reader would. Its fenced blocks are read like this:
//   yaml, ts   whose first line is a comment with a path: the reader saves that file
//   ts         whose path is in generated/: part of that file after some step, with `// …` for what is left out
//   sh         the reader runs it; `sh exit=1` must end with that status, and `sh skip` is left out
//   text       after an `sh` block: what that block prints
// `npx vitest run -u FILE` writes today's output into the page.
import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { scratch } from "../runtime/support.js";
import { repository } from "./project.js";

export const blocksOf = (page) =>
  [...readFileSync(repository(page), "utf8").matchAll(/^```(\w*)(.*)\n([\s\S]*?)^```$/gm)].map(
    ([whole, language, flags, text]) => ({
      whole,
      language,
      flags,
      text,
      file: /^(?:#|\/\/) (\S+\.\w+)\n/.exec(text)?.[1],
    }),
  );

const isExcerpt = (file) => file?.startsWith("generated/");

function isOnDisk(cwd, { file, text }) {
  const content = existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), "utf8") : "";
  const pieces = text.slice(text.indexOf("\n")).split(/^ *\/\/ …$/m);
  return pieces.every((piece) => content.includes(piece.trim()));
}

/** Without what differs from run to run: ids, times, durations, and so the widths of columns. */
const steady = (output) =>
  output
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "ID")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/\b[\d.,]+ m?s\b/g, "DURATION")
    .replace(/ +/g, " ");

/** A shell whose variables last from one block to the next. `npm install` links this checkout, as the package would be. */
function openShell(cwd) {
  const home = scratch();
  const { bin } = JSON.parse(readFileSync(repository("package.json"), "utf8"));
  const programs = { ...bin, jiti: "node_modules/jiti/lib/jiti-cli.mjs" };
  mkdirSync(join(home, "bin"));
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(home, "bin", name), `#!/bin/sh\nexec node "${repository(script)}" "$@"\n`);
    chmodSync(join(home, "bin", name), 0o755);
  }
  writeFileSync(join(home, "variables"), "");
  const start = `exec 2>&1
    . "$HOME/variables"
    trap 'export -p > "$HOME/variables"' EXIT
    npm() {
      if [ "$1" != install ]; then command npm "$@"; return; fi
      mkdir node_modules && ln -s "${repository()}" node_modules/reach-gen && ln -s "$HOME/bin" node_modules/.bin
    }
    set -e`;
  const PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;
  // Offline, so that npx cannot fetch a command that is missing.
  const env = { PATH, HOME: home, npm_config_offline: "true", npm_config_update_notifier: "false" };
  return (commands) =>
    new Promise((resolve) => {
      execFile("sh", ["-c", `${start}\n${commands}`], { cwd, env }, (error, output) =>
        resolve({ status: error?.code ?? 0, output }),
      );
    });
}

/**
 * Runs the page in an empty folder, and compares the output that it shows. `standIns` maps what the page prints, such as
 * an address, to what this run has in its place.
 */
export async function follow(page, standIns) {
  const cwd = scratch();
  const run = openShell(cwd);
  const pairs = Object.entries(standIns);
  const real = (text) => pairs.reduce((result, [printed, actual]) => result.replaceAll(printed, actual), text);
  const asPrinted = (text) =>
    pairs
      .reduce((result, [printed, actual]) => result.replaceAll(actual, printed), text)
      .replaceAll(`  ${userInfo().username}  `, "  you   ");

  let refreshed = readFileSync(repository(page), "utf8");
  const blocks = blocksOf(page);
  const excerpts = new Set(blocks.filter(({ file }) => isExcerpt(file)));
  for (const [index, { language, flags, text, file }] of blocks.entries()) {
    if (file && !isExcerpt(file)) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), real(text));
    }
    if (language !== "sh" || flags.includes("skip")) continue;
    const { status, output } = await run(real(text));
    expect(status, `${text}${output}`).toBe(Number(/exit=(\d+)/.exec(flags)?.[1] ?? 0));
    for (const excerpt of excerpts) if (isOnDisk(cwd, excerpt)) excerpts.delete(excerpt);
    const shown = blocks[index + 1];
    if (shown?.language === "text" && steady(shown.text) !== steady(asPrinted(output)))
      refreshed = refreshed.replace(shown.whole, () => `\`\`\`text\n${asPrinted(output)}\`\`\``);
  }
  await expect(refreshed).toMatchFileSnapshot(repository(page));

  expect([...excerpts].map(({ text }) => text)).toEqual([]);
  return { cwd, run, real };
}
