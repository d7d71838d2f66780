import type { Call } from "../../core/pipeline/call.js";
import { maskArguments } from "../../core/secrets/arguments.js";
import { isCredentialName } from "../../core/secrets/names.js";
import { toolsNamedIn } from "./types/compile.js";

/** `name: "text"` and `name = "text"`. */
const NAMED_TEXT = /\b(\w{1,64})["']?\s{0,8}[:=]\s{0,8}(["'`])((?:\\.|(?!\2)[^\\\n])+)\2/g;

/** A script's record has its code, and so the arguments of calls that it may never come to make. */
export function noteSecretsIn(code: string, { registry, trail }: Call): void {
  const entries = toolsNamedIn(code, registry);
  if (entries.some(({ tool }) => tool.audit === "metadata")) trail.metadataOnly = true;
  const secrets = [...code.matchAll(NAMED_TEXT)].flatMap(([, name = "", , text = ""]) => {
    const isDeclared = entries.some((entry) => maskArguments(entry, { [name]: text }, "caller").values.length > 0);
    return isDeclared || isCredentialName(name) ? [text] : [];
  });
  trail.sensitive = [...trail.sensitive, ...secrets];
}
