import { stringifyJson } from "../lossless.js";
import { slotValue } from "../slots.js";
import { Refusal, type Request } from "../transport.js";
import type { CommandBinding } from "./binding.js";

/** `{{name}}` is the text `{name}`. Any other brace is itself. */
const PLACEHOLDER = /\{\{([A-Za-z_]\w*)\}\}|\{([A-Za-z_]\w*)\}/g;

export const placeholdersIn = (item: string): string[] =>
  [...item.matchAll(PLACEHOLDER)].flatMap(([, , name]) => name ?? []);

/** Throws a Refusal. */
export function fillArgv({ argv: [program, ...items], slots }: CommandBinding, args: Request["args"]): string[] {
  const filled = items.flatMap((item) => {
    const group = [item].flat();
    const values = new Map(group.flatMap(placeholdersIn).map((name) => [name, slotValue(slots, args, name)]));
    if ([...values.values()].includes(null)) return [];
    const [listName, list] = [...values].find(([, value]) => Array.isArray(value)) ?? ["", [null]];
    return (list as unknown[]).flatMap((member) =>
      group.map((template) => fillItem(template, (name) => (name === listName ? member : values.get(name)))),
    );
  });
  return [String(program), ...filled];
}

function fillItem(template: string, fill: (name: string) => unknown): string {
  const item = template.replace(PLACEHOLDER, (_, literal: string | undefined, name: string) => {
    if (literal !== undefined) return `{${literal}}`;
    const value = fill(name);
    const text = typeof value === "string" ? value : stringifyJson(value);
    if (/[\0\p{Surrogate}]/u.test(text))
      throw new Refusal("invalid_arguments", "holds a NUL or half a character, which a program cannot be given.", name);
    return text;
  });
  if (item.startsWith("-") && !template.startsWith("-")) {
    const message = 'would begin with "-", which the program would take for an option. For a file, write ./ before it.';
    throw new Refusal("invalid_arguments", message, placeholdersIn(template)[0]);
  }
  return item;
}
