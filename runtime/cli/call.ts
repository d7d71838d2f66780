import { text } from "node:stream/consumers";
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
      if (approval) console.error(`To give this approval: reach approvals approve ${approval}`);
      return result.ok ? 0 : 1;
    }),
});
