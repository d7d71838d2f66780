import { approvals } from "./approvals.js";
import { audit } from "./audit.js";
import { call } from "./call.js";
import type { Command } from "./command.js";
import { list } from "./list.js";
import { settle } from "./settle.js";

export const COMMANDS: readonly Command[] = [list, call, approvals, settle, audit];
