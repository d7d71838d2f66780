import { text } from "node:stream/consumers";
import type { Reach } from "../reach.js";
import { defineCommand } from "./command.js";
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
      await print(JSON.stringify(result, null, process.stdout.isTTY ? 2 : undefined));
      const approval = result.ok ? undefined : result.error.approval_id;
      if (approval)
        console.error(
          `To give this approval: reach approvals approve ${approval}${await approverFor(reach, approval)}`,
        );
      return result.ok ? 0 : 1;
    }),
});

/** The command answers for the caller by itself. Others must say who they are. */
async function approverFor(reach: Reach, id: string): Promise<string> {
  const { kind, tenant_id } = (await reach.approval(id)) ?? {};
  if (kind !== "dual") return "";
  return ` --context '{${tenant_id ? '"tenant_id":"…",' : ""}"user_id":"…","roles":["…"]}', for each of two other people`;
}
