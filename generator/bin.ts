#!/usr/bin/env node
import { runProgram } from "../runtime/util/program.js";
import { COMMANDS } from "./cli/commands.js";
import { reportingBadInput } from "./cli/terminal.js";

process.exitCode = await reportingBadInput(() => runProgram("reach-gen", COMMANDS, process.argv.slice(2)));
