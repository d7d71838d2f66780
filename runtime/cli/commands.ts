import type { Command } from "../util/command.js";
import { approvals } from "./approvals.js";
import { audit } from "./audit.js";
import { call } from "./call.js";
import { chat } from "./chat.js";
import { connect, connections } from "./connect.js";
import { openConsole } from "./console.js";
import { evaluate } from "./eval.js";
import { list } from "./list.js";
import { mcp } from "./mcp.js";
import { replay } from "./replay.js";
import { run } from "./run.js";
import { search } from "./search.js";
import { serve } from "./serve.js";
import { settle } from "./settle.js";
import { backup, forget, key, restore } from "./upkeep.js";

export const COMMANDS: readonly Command[] = [
  list,
  call,
  run,
  search,
  mcp,
  serve,
  chat,
  connect,
  connections,
  openConsole,
  approvals,
  settle,
  audit,
  forget,
  key,
  backup,
  restore,
  replay,
  evaluate,
];
