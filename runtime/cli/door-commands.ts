import type { Command } from "./command.js";
import { search } from "./search.js";

export const DOOR_COMMANDS: readonly Command[] = [search];
