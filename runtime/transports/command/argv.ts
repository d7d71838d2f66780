import type { CommandBinding } from "../../contract/bindings/command.js";
import { slotValue } from "../../contract/slots.js";
import { Refusal, type Request } from "../../contract/transport.js";
import { stringifyJson } from "../../util/lossless.js";

/** `{{name}}` is the text `{name}`. Any other brace is itself. */
const PLACEHOLDER = /\{\{([A-Za-z_]\w*)\}\}|\{([A-Za-z_]\w*)\}/g;

export const placeholdersIn = (item: string): string[] =>
  [...item.matchAll(PLACEHOLDER)].flatMap(([, , name]) => name ?? []);

/** Whether, without this item, the next would become an option's value or take its position. */
export function shifts(argv: CommandBinding["argv"], index: number): boolean {
  const item = argv[index];
  const [next] = [argv[index + 1] ?? []].flat();
  if (typeof item !== "string" || item.startsWith("-") || next === undefined || next === "--") return false;
  return /^-(?!-$)[^=]*$/.test([argv[index - 1]].flat().at(-1) ?? "") || !next.startsWith("-");
}

/** Throws a Refusal. */
export function fillArgv({ argv, slots }: CommandBinding, args: Request["args"]): string[] {
  return argv.flatMap((item, index) => {
    if (index === 0) return String(item);
    const group = [item].flat();
    const values = new Map(group.flatMap(placeholdersIn).map((name) => [name, slotValue(slots, args, name)]));
    const [lacking] = [...values].find(([, value]) => value === null || (Array.isArray(value) && !value.length)) ?? [];
    if (lacking !== undefined) {
      if (!shifts(argv, index)) return [];
      const message = "cannot be empty: the next item of the command would take its place. Give at least one value.";
      throw new Refusal("invalid_arguments", message, lacking);
    }
    const [listName, list] = [...values].find(([, value]) => Array.isArray(value)) ?? ["", [null]];
    return (list as unknown[]).flatMap((member) =>
      group.map((template) => fillItem(template, (name) => (name === listName ? member : values.get(name)))),
    );
  });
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
    const [name] = placeholdersIn(template);
    const advice = Number.isNaN(Number(item))
      ? "For a file, write ./ before it."
      : `A negative number needs the tool to be declared with "--option={${name}}".`;
    const message = `would begin with "-", which the program would take for an option. ${advice}`;
    throw new Refusal("invalid_arguments", message, name);
  }
  return item;
}
