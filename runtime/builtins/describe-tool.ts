import { DESCRIBE_TOOL } from "../contract/names.js";
import { Stop } from "../contract/result.js";
import { DEFAULT_MAX_INPUT_BYTES, openSchema } from "../contract/schema/fold.js";
import { type Place, placeOf } from "../contract/schema/place.js";
import { resolve, type Schema } from "../contract/schema/schema.js";
import { descriptionOf } from "../core/listing.js";
import { findTool } from "../core/pipeline/find.js";
import { permit } from "../core/pipeline/permissions.js";
import { formatPath, type Step } from "../util/path.js";
import { didYouMean } from "../util/suggest.js";
import { listOf } from "../util/text.js";
import { builtin, pathArgument } from "./builtin.js";

export const describeTool = builtin<{ tool: string; path?: string; option?: number }>({
  name: DESCRIBE_TOOL,
  description: "Show a tool's whole description and arguments, or open a part of them that is marked [folded].",
  input: {
    type: "object",
    properties: {
      tool: { type: "string", description: "The tool's name." },
      path: { type: "string", maxLength: 1000, description: "An argument or a field in one, such as items[].price." },
      option: { type: "integer", minimum: 0, description: "Where that is an anyOf: the one to open, from 0." },
    },
    required: ["tool"],
  },
  async run({ tool: name, path, option }, call) {
    const declarations = call.mode === "script" && (await import("./scripts/describe.js")).describe(call, name, path);
    if (declarations) return declarations;
    const entry = findTool(call, name);
    permit(call.services, entry, call.context);
    const { tool, api, input } = entry;
    const steps = pathArgument(path);
    const schemas = [...new Set(placeAt(placeOf(input, api.schemas), steps).schemas)];
    let schema: Schema = schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? {});
    if (option !== undefined) {
      const { anyOf, oneOf } = resolve(schema, api.schemas);
      const branches = anyOf ?? oneOf ?? [schema];
      const branch = branches[option];
      if (branch === undefined) throw new Stop("invalid_arguments", `option must be below ${branches.length}.`);
      schema = branch;
    }
    const opened = openSchema(schema, api.schemas, tool.max_input_bytes ?? DEFAULT_MAX_INPUT_BYTES);
    if (steps.length > 0) return { tool: name, path: formatPath(steps), schema: opened };
    return { tool: name, description: descriptionOf(tool), details: tool.details, schema: opened };
  },
});

function placeAt(root: Place, steps: readonly Step[]): Place {
  let place = root;
  for (const [position, step] of steps.entries()) {
    // `items.price` can only mean `items[].price`.
    if (typeof step === "string" && !place.fields.has(step) && place.has("array")) place = place.child(0);
    const child = place.child(step);
    if (child.schemas.length === 0) {
      const fields = [...place.fields];
      const advice = didYouMean(String(step), fields) || (fields.length > 0 ? ` Use ${listOf(fields, "or")}.` : "");
      throw new Stop(
        "invalid_arguments",
        `The tool has nothing at ${formatPath(steps.slice(0, position + 1))}.${advice}`,
      );
    }
    place = child;
  }
  return place;
}
