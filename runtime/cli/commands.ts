import { call } from "./call.js";
import type { Command } from "./command.js";
import { list } from "./list.js";

export const COMMANDS: readonly Command[] = [list, call];
