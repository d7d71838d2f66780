import { text } from "node:stream/consumers";
import type { CallResult } from "../contract/result.js";
import type { Reach } from "../reach.js";
import type { ExitStatus } from "../util/command.js";
import { DEFAULT_FROM, defineCommand, type GlobalFlags } from "./command.js";
import { print } from "./print.js";
import { withReach } from "./session.js";

export const call = defineCommand({
  name: "call",
  summary: "Call one tool, and print the result as a model would get it",
  operands: { tool: { required: true }, arguments: { describe: "A JSON object" } },
  flags: {
    yes: { type: "boolean", describe: "Confirm a write" },
    stdin: { type: "boolean", conflicts: ["arguments"], describe: "Read the arguments from standard input" },
  },
  run: (flags) =>
    withReach(flags, async (reach, context) => {
      const request = {
        tool_name: flags.tool,
        arguments: flags.stdin ? await text(process.stdin) : flags.arguments,
        context,
      };
      // An interrupted write still gets its record and its result.
      const interruption = new AbortController();
      const interrupt = () => interruption.abort();
      process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
      const result = await reach.invoke(request, {
        signal: interruption.signal,
        confirm: flags.yes ? () => true : undefined,
      });
      process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
      return printResult(reach, result, flags);
    }),
});

export async function printResult(reach: Reach, result: CallResult, flags: GlobalFlags): Promise<ExitStatus> {
  await print(JSON.stringify(result, null, process.stdout.isTTY ? 2 : undefined));
  const approval = result.ok ? undefined : result.error.approval_id;
  if (approval)
    console.error(
      `To give this approval: reach approvals approve ${approval}${storeFlags(flags)}${await approverFor(reach, approval)}`,
    );
  return result.ok ? 0 : 1;
}

const shellWord = (text: string): string => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** These flags choose the store, and the approval is only there. */
function storeFlags({ from, config }: GlobalFlags): string {
  return (
    (from === DEFAULT_FROM ? "" : ` --from ${shellWord(from)}`) +
    (config === undefined ? "" : ` --config ${shellWord(config)}`)
  );
}

/** The command answers for the caller by itself. Others must say who they are. */
async function approverFor(reach: Reach, id: string): Promise<string> {
  const { kind, tenant_id } = (await reach.approval(id)) ?? {};
  if (kind !== "dual") return "";
  return ` --context '{${tenant_id ? '"tenant_id":"…",' : ""}"user_id":"…","roles":["…"]}', for each of two other people`;
}
