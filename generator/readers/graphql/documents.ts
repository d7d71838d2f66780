import {
  FieldsOnCorrectTypeRule,
  type GraphQLSchema,
  KnownArgumentNamesRule,
  OverlappingFieldsCanBeMergedRule,
  PossibleFragmentSpreadsRule,
  ProvidedRequiredArgumentsRule,
  parse,
  ScalarLeafsRule,
  ValuesOfCorrectTypeRule,
  VariablesAreInputTypesRule,
  validate,
} from "graphql";
import { cached } from "../../../runtime/util/values.js";
import { printSelection, type Selection } from "./selection.js";

/** The rules by which a schema can refuse a document. The rest are about the document's own form, and are slow. */
const RULES = [
  FieldsOnCorrectTypeRule,
  KnownArgumentNamesRule,
  OverlappingFieldsCanBeMergedRule,
  PossibleFragmentSpreadsRule,
  ProvidedRequiredArgumentsRule,
  ScalarLeafsRule,
  ValuesOfCorrectTypeRule,
  VariablesAreInputTypesRule,
];

/** Writes a document around its selection set. */
type Frame = (selectionSet: string) => string;

/** Writes an API's documents, and validates them all in one pass. */
export class Documents {
  readonly #written: { operation: string; text: string; abridged: string }[] = [];
  readonly #fragments = new Map<Selection, string>();

  constructor(private readonly schema: GraphQLSchema) {}

  write(operation: string, selection: Selection | undefined, frame: Frame): string {
    const text = frame(printSelection(selection));
    // A selection that hundreds of documents share is checked once, as a fragment.
    const spread = (shared: Selection) => cached(this.#fragments, shared, () => `F${this.#fragments.size}`);
    this.#written.push({ operation, text, abridged: frame(printSelection(selection, spread)) });
    return text;
  }

  /** A message for each document that the schema does not allow. */
  faults(): string[] {
    const firstFault = (text: string) => validate(this.schema, parse(text, { noLocation: true }), RULES)[0];
    const fragments = [...this.#fragments].map(
      ([one, name]) => `fragment ${name} on ${one.type}${printSelection(one)}`,
    );
    const all = [...this.#written.map(({ abridged }) => abridged), ...fragments];
    if (all.length === 0 || !firstFault(all.join("\n"))) return [];
    return this.#written.flatMap(({ operation, text }) => {
      const fault = firstFault(text);
      return fault
        ? `The schema allows no request for ${operation}: ${fault.message} Mend it, or exclude the operation.`
        : [];
    });
  }
}
