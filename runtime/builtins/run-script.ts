import { RUN_SCRIPT } from "../contract/names.js";
import { Stop } from "../contract/result.js";
import { builtin } from "./builtin.js";

export interface ScriptArguments {
  code?: string;
  run_id?: string;
  skip_repeats?: boolean;
}

const MAX_CODE_LENGTH = 65_536;

/** It is a read to the pipeline, since each call that it makes is judged for itself. Its work is in scripts/run.ts. */
export const runScript = builtin({
  name: RUN_SCRIPT,
  description: [
    "Run TypeScript that calls tools, to do a whole task at once. code is the body of an async function: return only what you need.",
    "`await tools.NAME(args)` gives a call's data, or throws an error with code and status.",
    "A list comes in pages: `for await (const page of pages(tools.NAME, args))` gives the data of each.",
    "Start independent writes together with Promise.all, so that the user approves them all at once.",
    "There are no imports, fetch, timers or Intl. Types are checked before anything is sent; use `as any` where they are wrong.",
  ].join(" "),
  input: {
    type: "object",
    properties: {
      code: { type: "string", maxLength: MAX_CODE_LENGTH },
      run_id: { type: "string", maxLength: 100, description: "In place of code: go on with a run that stopped." },
      skip_repeats: { type: "boolean", description: "A write that was just made gives its earlier result." },
    },
  },
  run() {
    throw new Stop("invalid_arguments", `${RUN_SCRIPT} cannot stand in for another tool.`);
  },
});
