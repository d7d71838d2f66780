import { SourceMap, type SourceMapPayload } from "node:module";
import { Stop } from "../../../contract/result.js";
import { accessFor, usableEntries } from "../../../core/listing.js";
import { type Call, cancelled } from "../../../core/pipeline/call.js";
import type { Entry, Registry } from "../../../core/registry.js";
import { didYouMean } from "../../../util/suggest.js";
import { clip } from "../../../util/text.js";
import { SCRIPT_FILE } from "../sandbox/messages.js";
import { Overrun } from "../thread.js";
import { checkInTurn } from "./checkers.js";
import { moduleOf, TYPE_PREFIX } from "./declarations.js";
import { type Compiled, HEADER_LINES, type TypeProblem } from "./messages.js";

const MAX_PROBLEMS = 5;
const MAX_PROBLEM_LENGTH = 700;

/** The tools whose names stand anywhere in the code. */
export const toolsNamedIn = (code: string, registry: Registry): Entry[] =>
  [...new Set(code.match(/\w+/g))].flatMap((word) => registry.get(word) ?? []);

/** Checks a script against its tools' types, and strips its own. */
export async function compile(call: Call, code: string): Promise<Compiled> {
  const { services, registry, context, signal } = call;
  const typed = toolsNamedIn(code, registry).map((entry) => {
    return [entry.tool.name, accessFor(services, entry, context).allowed ? moduleOf(entry) : null] as const;
  });
  const checking = checkInTurn(JSON.stringify(call.caller), { code, tools: Object.fromEntries(typed) }, signal);
  const checked = await checking.catch((error: unknown) => {
    if (!(error instanceof Overrun || error instanceof RangeError)) throw error;
    // A machine that is very busy can be the reason too.
    if (error instanceof Overrun && error.limit === "time") {
      const message =
        "The script's types were not checked in time, so nothing was run. Try again, or make them simpler.";
      throw new Stop("timeout", message, { retryable: true }).by("script:types");
    }
    throw refusal("The script is too complex to check. Write it more plainly.");
  });
  if (checked === undefined) throw cancelled();
  if ("js" in checked) return checked;

  const lines = code.split(/\r\n?|\n/).length;
  const names = () => usableEntries(services, context).map(({ tool }) => tool.name);
  const sentenceOf = ({ line, message, unknownTool }: TypeProblem) => {
    const advice = unknownTool ? didYouMean(unknownTool, names()) || " Find it with search_tools." : "";
    return `Line ${Math.min(line, lines)}: ${clip(message.replaceAll(TYPE_PREFIX, ""), MAX_PROBLEM_LENGTH)}${advice}`;
  };
  throw refusal([...new Set(checked.problems.slice(0, MAX_PROBLEMS).map(sentenceOf))].join("\n"));
}

const refusal = (problems: string): Stop =>
  new Stop("invalid_arguments", `${problems}\nNothing was run. Fix the script, and run it again.`).by("script:types");

const FRAME = new RegExp(`${SCRIPT_FILE}:(\\d+):(\\d+)`);

/** `Line 3: ` for the script's innermost frame in a stack trace, or nothing. */
export function lineIn(stack: string, { mappings }: Compiled): string {
  const [, line, column] = FRAME.exec(stack) ?? [];
  if (line === undefined) return "";
  const map = new SourceMap({ version: 3, sources: [SCRIPT_FILE], names: [], mappings } as unknown as SourceMapPayload);
  const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
  return "originalLine" in entry ? `Line ${Math.max(entry.originalLine + 1 - HEADER_LINES, 1)}: ` : "";
}
