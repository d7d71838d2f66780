import { Stop } from "../../contract/result.js";
import { didYouMean } from "../../util/suggest.js";
import { clip } from "../../util/text.js";
import { usableEntries } from "../listing.js";
import type { Entry } from "../registry.js";
import type { Arrival } from "./call.js";

export function findTool({ services, registry, context }: Arrival, name: string): Entry {
  const entry = registry.get(name);
  if (entry !== undefined) return entry;
  const names = usableEntries(services, context).map(({ tool }) => tool.name);
  const advice = didYouMean(name, names) || " Use one of the tools that you were given.";
  throw new Stop("unknown_tool", `There is no tool named ${JSON.stringify(clip(name, 80))}.${advice}`);
}
