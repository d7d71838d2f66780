import { approvals } from "./approvals.js";
import { audit } from "./audit.js";
import { call } from "./call.js";
import type { Command } from "./command.js";
import { DOOR_COMMANDS } from "./door-commands.js";
import { list } from "./list.js";
import { MODEL_COMMANDS } from "./model-commands.js";
import { settle } from "./settle.js";

export const COMMANDS: readonly Command[] = [list, call, ...DOOR_COMMANDS, ...MODEL_COMMANDS, approvals, settle, audit];
