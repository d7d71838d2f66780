import type { CommandBinding } from "../../../runtime/contract/bindings/command.js";
import type { Slots } from "../../../runtime/contract/index.js";
import { DOWNLOAD_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import { possibleTypes } from "../../../runtime/contract/schema/place.js";
import type { Schema, SchemaType } from "../../../runtime/contract/schema/schema.js";
import { placeholdersIn, shifts } from "../../../runtime/transports/command/argv.js";
import { own } from "../../../runtime/util/json.js";
import { callEffect } from "../../model/effects/calls.js";
import { protocolSign } from "../../model/effects/evidence.js";
import type { FlatBody } from "../../model/http/body.js";
import { buildInput } from "../../model/http/input.js";
import { defined, unique, unlessEmpty } from "../../support/util.js";
import { type Bound, type Declared, namedFields, slotsOf } from "./declared.js";
import type { Declaration } from "./schema.js";
import { codePositions } from "./scripts.js";

const OUTPUT: Schema = {
  type: "object",
  properties: { stdout: DOWNLOAD_SCHEMA, stderr: { type: "string" }, exit_code: { type: ["integer", "null"] } },
  required: ["stdout", "stderr", "exit_code"],
};

/** Refuses a command line in which a value, or the lack of one, could change what the other items mean. */
function checkPlaceholders(argv: CommandBinding["argv"], flat: FlatBody, slots: Slots, declared: Declared): void {
  const typesOf = (argument: string): readonly SchemaType[] =>
    possibleTypes(own(flat.fields, argument) ?? {}, declared.table);
  const mayLack = (argument: string): boolean =>
    typesOf(argument).includes("null") ||
    !(flat.required.includes(argument) || own(slots, argument)?.default !== undefined);

  const code = codePositions(argv.flat());
  let position = 0;
  for (const [index, entry] of argv.entries()) {
    const fail = (message: string): never => declared.fail(message, "argv", index);
    const group = [entry].flat();
    const used = unique(group.flatMap(placeholdersIn));
    if (used.filter((argument) => typesOf(argument).includes("array")).length > 1)
      fail("An item is repeated for each member of a list, so it can use only one list.");
    if (used.some(mayLack) && shifts(argv, index)) {
      fail(
        `Without a value, "${entry}" is left out and the next item takes its place. ` +
          'Make it required, or put it in a list with what goes with it, as in ["-n", "{count}"].',
      );
    }
    for (const item of group) {
      const [first] = placeholdersIn(item);
      if (first !== undefined) {
        if (code.has(position))
          fail("This would make a value part of a script. Give it to the script as an argument or a variable.");
        // No list of programs that run their arguments is complete, and nearly every script has a space or a quote.
        if (/[\s"'`;|]|\$\(/.test(item))
          fail(
            `The program may run a text like this as a script. Make "{${first}}" an item of its own, or write "--option={${first}}".`,
          );
        const lead = item.slice(0, item.indexOf(`{${first}}`));
        const isCount = /^-[A-Za-z]$/.test(lead) && /^(integer|number)$/.test(String(typesOf(first)));
        if (lead.startsWith("-") && !lead.includes("=") && !isCount)
          fail(`A value could choose the option here. Write "--option={${first}}", or make it an item of its own.`);
      }
      position++;
    }
  }
}

export function bindCommand(declaration: Declaration<"command">, declared: Declared): Bound {
  const { name, argv, cwd, env, secret_env, ok_exit_codes, max_output_bytes } = declaration;
  const [program] = argv;
  if (typeof program !== "string" || program === "" || /\{\w+\}/.test(program))
    declared.fail("The first item is the program. It must be fixed text.", "argv", 0);
  const items = argv.flat();
  const hint = ", or double the braces to mean themselves";
  const flat = namedFields(declared, items.flatMap(placeholdersIn), "argv", hint);
  const slots = slotsOf(flat, declared.table);
  checkPlaceholders(argv, flat, slots, declared);

  const { input, choices } = buildInput([], declared.body);
  const binding = defined<CommandBinding>({
    protocol: "command",
    argv,
    slots: unlessEmpty(slots),
    cwd,
    env,
    secret_env,
    ok_exit_codes,
    max_output_bytes,
    json: declared.output ? true : undefined,
  });
  const judged = callEffect({ name, declared: protocolSign("command", "write") });
  return {
    operation: items.join(" ").replace(/\s+/g, " "),
    tool: { ...judged, input, choices, output: OUTPUT, binding },
  };
}
