import type { Api, Binding, Tool } from "../../../runtime/contract/index.js";
import { groupBy } from "../../support/util.js";
import { about, type Change } from "../change.js";
import { compareKeys } from "../keys.js";
import { compareGraphql } from "./graphql.js";
import { compareGrpc } from "./grpc.js";
import { compareHttp } from "./http.js";
import { compareMcp } from "./mcp.js";
import { compareSoap } from "./soap.js";

export interface Bound<B = Binding> {
  tool: Tool;
  api: Api;
  binding: B;
}

export type BoundPair<B = Binding> = readonly [before: Bound<B>, after: Bound<B>];

/** Finds what changed in how the tools of one protocol go on the wire. */
export type BindingRules<B> = (pairs: readonly BoundPair<B>[]) => Change[];

const PROTOCOLS: { [P in Binding["protocol"]]?: BindingRules<Extract<Binding, { protocol: P }>> } = {
  http: (pairs) => pairs.flatMap(compareHttp),
  grpc: compareGrpc,
  graphql: (pairs) => pairs.flatMap(compareGraphql),
  mcp: (pairs) => pairs.flatMap(compareMcp),
  soap: (pairs) => pairs.flatMap(compareSoap),
};

/** A SOAP API's `base_url` is a whole endpoint, which `compareSoap` judges with each tool. */
export const judgesBaseUrl = ({ protocol }: Binding): boolean => protocol === "soap";

/** Without rules of its own, any change to a binding is taken to break the tool. */
const compareAny: BindingRules<Binding> = (pairs) =>
  pairs.flatMap(([before, { tool, binding }]) => {
    const kept = (side: Binding): object =>
      before.binding.protocol === binding.protocol ? side : { protocol: side.protocol };
    const changes = compareKeys(kept(before.binding), kept(binding), {
      ruleFor: () => "wire-changed",
      name: (key) => `the binding's "${key}"`,
    });
    return about(tool, changes);
  });

export function compareBindings(pairs: readonly BoundPair[]): Change[] {
  const protocolOf = ([before, after]: BoundPair): Binding["protocol"] | undefined =>
    before.binding.protocol === after.binding.protocol ? after.binding.protocol : undefined;
  return [...groupBy(pairs, protocolOf)].flatMap(([protocol, some]) =>
    (((protocol && PROTOCOLS[protocol]) ?? compareAny) as BindingRules<Binding>)(some),
  );
}
