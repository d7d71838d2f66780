export const MAX_NAME_LENGTH = 64;

/** What every model provider accepts as the name of a tool or of a top-level argument. */
export const NAME_PATTERN = /^[A-Za-z_][A-Za-z0-9_]{0,63}$/;

/** Names that the runtime keeps for tools of its own. */
export const BUILT_IN_NAMES = [
  "describe_tool",
  "read_result",
  "search_tools",
  "call_tool",
  "run_script",
  "get_job",
  "cancel_job",
] as const;

/** How tools are offered: each by itself, through `call_tool`, or through `run_script`. */
export const TOOL_MODES = ["all", "search", "script"] as const;

/** These stand in for all other tools, in search mode and in script mode. */
export const SEARCH_TOOLS = "search_tools";
export const CALL_TOOL = "call_tool";
export const RUN_SCRIPT = "run_script";

export const DESCRIBE_TOOL = "describe_tool";
