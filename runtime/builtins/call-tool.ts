import { CALL_TOOL } from "../contract/names.js";
import { Stop } from "../contract/result.js";
import { takeArguments } from "../contract/validation/intake.js";
import type { InvokeRequest } from "../core/options.js";
import type { Registry } from "../core/registry.js";
import { builtin, SELECT, selectArgument } from "./builtin.js";

/** It never calls anything: `unwrap` replaces a sound call before the pipeline, and only the others come here. */
export const callTool = builtin<{ select?: string[] }>({
  name: CALL_TOOL,
  description: "Run a tool that search_tools found.",
  input: {
    type: "object",
    properties: {
      tool: { type: "string", description: "The tool's name." },
      arguments: {
        type: "object",
        additionalProperties: true,
        description: "Its arguments, as describe_tool shows.",
      },
      select: SELECT,
    },
    required: ["tool"],
  },
  run({ select }) {
    selectArgument(select);
    throw new Stop("invalid_arguments", "tool must be the name of another tool, and its arguments go in arguments.");
  },
});

/** The call that a `call_tool` stands for. Any other call is itself. */
export function unwrap(registry: Registry, request: InvokeRequest): InvokeRequest {
  if (request.tool_name !== CALL_TOOL || !registry.get(CALL_TOOL)?.builtin) return request;
  try {
    const { tool, arguments: inner, select, ...strays } = takeArguments(request.arguments);
    const isSound = typeof tool === "string" && tool !== CALL_TOOL && Object.keys(strays).length === 0;
    const paths = selectArgument(select);
    return isSound ? { ...request, tool_name: tool, arguments: inner, ...(paths && { select: paths }) } : request;
  } catch {
    // The pipeline says what is wrong with them, and records it.
    return request;
  }
}
