import { SEARCH_TOOLS } from "../contract/names.js";
import { clip } from "../util/text.js";
import { builtin } from "./builtin.js";
import { DEFAULT_SEARCH_LIMIT, FORBIDDEN_NOTICE, MAX_SEARCH_LIMIT } from "./search/limits.js";
import type { SearchHit } from "./search/search.js";

const MAX_DESCRIPTION_LENGTH = 300;

export const searchTools = builtin<{ query: string; limit?: number }>({
  name: SEARCH_TOOLS,
  description:
    "Find the tools for a task, best first. Start here, then read a tool's arguments with describe_tool and run it with call_tool.",
  input: {
    type: "object",
    properties: {
      query: { type: "string", minLength: 1, description: "What you want to do, in a few words." },
      limit: { type: "integer", minimum: 1, maximum: MAX_SEARCH_LIMIT, default: DEFAULT_SEARCH_LIMIT },
    },
    required: ["query"],
  },
  async run({ query, limit }, { services, context }) {
    const { search } = await import("./search/search.js");
    let advice: string | undefined;
    const onForbidden = () => (advice = FORBIDDEN_NOTICE);
    const tools = (await search(services, query, context, { limit, onForbidden })).map(summaryOf);
    if (tools.length > 0 || advice) return { advice, tools };
    return { tools, advice: "Nothing matched. Try other words, in the language of the tools' descriptions." };
  },
});

const summaryOf = ({ name, description, effect, input, supplies }: SearchHit) => ({
  name,
  description: clip(description, MAX_DESCRIPTION_LENGTH),
  effect,
  required: input.required ?? [],
  supplies: supplies?.map(({ tool, argument }) => `${argument} for ${tool}`),
});
