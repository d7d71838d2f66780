import { isPinned } from "../../../runtime/contract/argument-rules.js";
import type { Descriptors, GrpcBinding, MessageDescriptor } from "../../../runtime/contract/bindings/grpc.js";
import type { ArgumentRules, ResultShape, Tool } from "../../../runtime/contract/index.js";
import { shapeOf } from "../../../runtime/contract/shape.js";
import { own } from "../../../runtime/util/json.js";
import { EACH, parsePath, type Step } from "../../../runtime/util/path.js";
import { cached } from "../../../runtime/util/values.js";
import { sentArguments } from "../arguments.js";
import { ANY_KEY, about, type Unsited } from "../change.js";
import { type Pair, PairGraph } from "../graph.js";
import { compareKeys } from "../keys.js";
import { pathOfEntry, pathsReadBy } from "../shapes.js";
import { breaksEncoding, encodingOf } from "./grpc-encoding.js";
import type { BindingRules, Bound, BoundPair } from "./index.js";

type Difference = Unsited & { step?: Step };

/** Paths of field names, each to something that is used whole. */
type Used = readonly (readonly string[])[];

const WHOLE: Used = [[]];

const namesIn = (path: string): string[] => parsePath(path).filter((step) => typeof step === "string");

const shapePaths = (shape: ResultShape): Used =>
  Object.values(shape).flatMap((entry) => {
    const below = typeof entry === "string" ? WHOLE : shapePaths(entry.fields);
    return below.map((path) => [...namesIn(pathOfEntry(entry)), ...path]);
  });

/** Of a hidden argument, only what is pinned or lifted out of it is sent. */
const sentWithin = (rule: ArgumentRules[string] | undefined): Used =>
  rule?.hidden && !isPinned(rule)
    ? Object.entries(rule.fields ?? {}).flatMap(([name, inner]) => sentWithin(inner).map((path) => [name, ...path]))
    : WHOLE;

function sentPaths(tool: Tool, { body, renamed }: GrpcBinding): Used {
  const keyField = tool.idempotency && "field" in tool.idempotency ? [namesIn(tool.idempotency.field)] : [];
  const paths = [...sentArguments(tool).values()].flatMap((argument) =>
    sentWithin(own(tool.arguments, argument)).map((path) => [argument, ...path]),
  );
  return [...paths, ...keyField].map(([top = "", ...below]) =>
    top === body ? below : [own(renamed, top) ?? top, ...below],
  );
}

const rivalsOf = ({ fields }: MessageDescriptor, name: string, within: MessageDescriptor): string[] =>
  Object.keys(fields).filter(
    (other) =>
      other !== name &&
      own(within.fields, other) &&
      fields[other]?.oneof !== undefined &&
      fields[other]?.oneof === fields[name]?.oneof,
  );

/** Compares how messages are encoded, which their JSON Schemas do not show. */
class WireComparison {
  readonly graph = new PairGraph<Difference>();
  #selections = 0;

  constructor(
    private readonly before: Descriptors,
    private readonly after: Descriptors,
    private readonly isInput: boolean,
  ) {}

  link(parent: Pair<Difference>, step: Step | undefined, before: string, after: string, used: Used): void {
    const [old, now] = [own(this.before, before), own(this.after, after)];
    if (!old || !now) return;
    const isWhole = used.some((path) => path.length === 0);
    this.graph.reach(isWhole ? `${before} ${after}` : `part ${this.#selections++}`, parent, step, (pair) => {
      if ("values" in old && "values" in now) {
        for (const [name, number] of Object.entries(old.values)) {
          const moved = own(now.values, name) ?? number;
          if (moved !== number) pair.differences.push(renumbered(`the number of its value ${name}`, number, moved));
        }
      } else if ("fields" in old && "fields" in now) {
        for (const name of isWhole ? Object.keys(old.fields) : new Set(used.map(([first = ""]) => first))) {
          const inside = isWhole ? WHOLE : used.filter(([first]) => first === name).map((path) => path.slice(1));
          this.#compareField(pair, name, old, now, inside);
        }
      }
    });
  }

  #compareField(pair: Pair<Difference>, step: string, before: MessageDescriptor, after: MessageDescriptor, used: Used) {
    const [old, now] = [own(before.fields, step), own(after.fields, step)];
    if (!old || !now) return;
    const add = (difference: Difference): void => void pair.differences.push({ ...difference, step });
    if (old.number !== now.number) add(renumbered("its field number", old.number, now.number));
    if (breaksEncoding([old, this.before], [now, this.after])) {
      const [from, to] = [encodingOf(old), encodingOf(now)];
      add({ rule: "wire-changed", text: `changed its encoding from ${from} to ${to}`, before: from, after: to });
    }
    const [rivals, newRivals] = [rivalsOf(before, step, after), rivalsOf(after, step, before)];
    if (String(rivals.sort()) !== String(newRivals.sort())) {
      const text = newRivals.length > 0 ? `is now in a oneof with ${newRivals.join(", ")}` : "is no longer in a oneof";
      add({ rule: "wire-changed", text, before: rivals, after: newRivals });
    } else if (this.isInput && !old.presence !== !now.presence && ![old.presence, now.presence].includes("required")) {
      const text = `${now.presence ? "now has" : "no longer has"} presence, which tells a zero value from a missing one`;
      add({ rule: "presence-changed", text, before: old.presence, after: now.presence });
    }
    if (!old.repeated && !old.key) return this.link(pair, step, old.type, now.type, used);
    // A path into a map names one of its keys.
    const inMember = old.key ? used.map((path) => path.slice(1)) : used;
    this.graph.reach(`members ${this.#selections++}`, pair, step, (members) =>
      this.link(members, old.key ? ANY_KEY : EACH, old.type, now.type, inMember),
    );
  }
}

function renumbered(what: string, before: number, after: number): Difference {
  return { rule: "field-number-changed", text: `changed ${what} from ${before} to ${after}`, before, after };
}

const descriptorsOf = ({ api }: Bound): Descriptors => api.protocols?.grpc?.descriptors ?? {};

const RULE_BY_KEY = { method: "wire-changed", stream: "wire-adjusted", server: "wire-adjusted" } as const;

export const compareGrpc: BindingRules<GrpcBinding> = (pairs) => {
  const comparisons = new Map<string, WireComparison[]>();
  const calls = pairs.flatMap(([before, after]: BoundPair<GrpcBinding>) => {
    const { tool, binding } = after;
    const key = JSON.stringify([before.api.name, after.api.name]);
    const [inputs, results] = cached(comparisons, key, () =>
      [true, false].map((isInput) => new WireComparison(descriptorsOf(before), descriptorsOf(after), isInput)),
    );
    const shape = shapeOf(tool);
    const read = shape && !binding.stream ? [...shapePaths(shape), ...pathsReadBy(tool).map(namesIn)] : WHOLE;
    inputs?.link(
      inputs.graph.root({ tool }),
      undefined,
      before.binding.request,
      binding.request,
      sentPaths(tool, binding),
    );
    results?.link(results.graph.root({ tool }), undefined, before.binding.response, binding.response, read);
    return about(tool, compareKeys(before.binding, binding, { ruleFor: (name) => own(RULE_BY_KEY, name) }));
  });
  const fields = [...comparisons.values()].flatMap((both) =>
    both.flatMap(({ graph }, index) =>
      graph.finish().map((change) => ({ ...change, subject: index === 0 ? "request field" : "reply field" })),
    ),
  );
  return [...calls, ...fields];
};
