import { type ExecutableDefinitionNode, type FragmentDefinitionNode, Kind, print } from "graphql";
import { optionalBearer } from "../../model/credentials.js";
import { attempt, BadInput, type Problem } from "../../support/problems.js";
import type { Workspace } from "../../support/source/workspace.js";
import { compareText } from "../../support/util.js";
import type { OperationLabel, ReadApi, ReadContext, Skipped } from "../reader.js";
import { fieldList } from "./conventions.js";
import { Documents } from "./documents.js";
import { PLUMBING_FIELD } from "./federation.js";
import { labelOf, readField } from "./field.js";
import type { GraphqlFiles } from "./find.js";
import { Inputs, isRequired } from "./inputs.js";
import { load } from "./load.js";
import { locate } from "./locate.js";
import { doVerbsTrail, isNamespace } from "./naming.js";
import { Outputs } from "./outputs.js";
import type { Reading, Unfinished } from "./reading.js";
import { Scalars } from "./scalars.js";
import { Selector } from "./selection.js";
import { LazyTable } from "./table.js";
import { labelOfWritten, readWritten } from "./written.js";

const NAMESPACE = "It only groups other mutations. Write an operation file for each one that you need.";
const SUBSCRIPTION = "It is a subscription, and a tool call gets one reply.";

/** Each definition once, by name. Throws BadInput where two of a name differ. */
function byName<T extends ExecutableDefinitionNode>(nodes: readonly T[], nameOf: (node: T) => string): Map<string, T> {
  const named = new Map<string, T>();
  for (const node of nodes) {
    const earlier = named.get(nameOf(node));
    if (earlier && print(earlier) !== print(node)) {
      throw new BadInput({
        at: locate(node),
        message: `There is already a ${nameOf(node)}. Give this one another name.`,
      });
    }
    named.set(nameOf(node), node);
  }
  return named;
}

export function readGraphql(files: GraphqlFiles, workspace: Workspace, context: ReadContext): ReadApi {
  const { schema, executables, file } = load(files, workspace);
  const table = new LazyTable(schema);
  const scalars = new Scalars(schema, context);
  const inputs = new Inputs(table, scalars);
  const outputs = new Outputs(schema, table, scalars);
  const verbsTrail = doVerbsTrail(fieldList(schema.getMutationType() ?? undefined));
  const documents = new Documents(schema);
  const reading: Reading = { schema, documents, verbsTrail, table, inputs, outputs, selector: new Selector(schema) };
  const read: Unfinished[] = [];
  const skipped: Skipped[] = [];
  const skip = (label: OperationLabel, message: string): void =>
    void skipped.push({ ...label, reason: () => ({ at: { file }, message }), faulty: false });

  const roots = { Query: schema.getQueryType(), Mutation: schema.getMutationType() };
  for (const root of ["Query", "Mutation"] as const) {
    for (const field of fieldList(roots[root] ?? undefined)) {
      if (PLUMBING_FIELD.test(field.name)) continue;
      const upload = field.args.find((one) => isRequired(one) && inputs.needsUpload(one));
      if (upload)
        skip(labelOf(root, field), `Its argument "${upload.name}" needs a file upload, which JSON cannot carry.`);
      else if (root === "Mutation" && isNamespace(field)) skip(labelOf(root, field), NAMESPACE);
      else read.push(readField(root, field, reading));
    }
  }
  for (const field of fieldList(schema.getSubscriptionType() ?? undefined))
    skip(labelOf("Subscription", field), SUBSCRIPTION);

  const spread = executables.filter((node): node is FragmentDefinitionNode => node.kind === Kind.FRAGMENT_DEFINITION);
  const fragments = new Map(
    [...byName(spread, ({ name }) => `fragment ${name.value}`).values()].map((one) => [one.name.value, one]),
  );
  const operations = executables.filter((node) => node.kind === Kind.OPERATION_DEFINITION);
  for (const node of byName(operations, (one) => labelOfWritten(one).operation).values()) {
    const label = labelOfWritten(node);
    const faults: Problem[] = [];
    const one =
      node.operation === "subscription"
        ? skip(label, SUBSCRIPTION)
        : attempt(faults, () => readWritten(node, fragments, reading));
    if (one) read.push(one);
    for (const fault of faults) skipped.push({ ...label, reason: () => fault, faulty: true });
  }

  const byOperation = (a: OperationLabel, b: OperationLabel): number => compareText(a.operation, b.operation);
  const finishers = new Map(read.map(({ operation, finish }) => [operation, finish]));
  return {
    api: { ...optionalBearer(context.envPrefix), schemas: table.schemas },
    operations: [...finishers.keys()].sort(byOperation),
    skipped: skipped.sort(byOperation),
    complete(drafts) {
      const tools = drafts.map((draft) => finishers.get(draft.operation)?.(draft) ?? {});
      const problems = documents.faults().map((message) => ({ at: { file }, message }));
      if (problems.length > 0) throw new BadInput(...problems);
      return { tools };
    },
  };
}
