import { listOf } from "../text.js";
import type { Command, Flag } from "./command.js";

/** `reach call TOOL [ARGUMENTS]` */
export function formOf(program: string, { name, operands = {} }: Command): string {
  const words = Object.entries(operands).map(([word, { required }]) => (required ? word : `[${word}]`).toUpperCase());
  return [program, name, ...words].filter(Boolean).join(" ");
}

function explained({ describe, choices, default: usual }: Flag): string {
  const parts = [
    describe,
    choices && `One of ${listOf(choices, "or", 30)}`,
    usual !== undefined && `Default: ${usual}`,
  ];
  return parts.filter(Boolean).join(". ");
}

function section(title: string, rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return [title, ...rows.map(([label, text]) => `  ${label.padEnd(width)}  ${text}`.trimEnd())].join("\n");
}

/** The forms of `commands`, and what `named` takes, or else what all do. */
export function helpOf(program: string, commands: readonly Command[], named: Command | undefined): string {
  const operands = Object.entries(named?.operands ?? {});
  const isShared = (name: string): boolean => commands.every(({ flags = {} }) => name in flags);
  const flags = Object.entries((named ?? commands[0])?.flags ?? {}).filter(([name]) => named || isShared(name));
  return [
    section(
      "Usage:",
      commands.map((command) => [formOf(program, command), command.summary]),
    ),
    section("Arguments:", [
      ...operands.map(([name, operand]) => [name.toUpperCase(), explained(operand)] as const),
      ...flags.map(([name, flag]) => [`--${name}${flag.type === "boolean" ? "" : " …"}`, explained(flag)] as const),
      ["--help", "Show this, or with a command what it takes"],
      ["--version", "Show the version"],
    ]),
  ].join("\n\n");
}
