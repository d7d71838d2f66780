import { facetsOf, type SchemaTable } from "../../../runtime/contract/schema/schema.js";
import { boilerplateIn, describe } from "../../model/description.js";
import { type Judgement, weigh } from "../../model/effects/evidence.js";
import { endpointSigns } from "../../model/effects/http.js";
import { parameterSign } from "../../model/effects/parameters.js";
import type { RawParameter } from "../../model/http/document.js";
import { isMechanical } from "../../model/http/endpoint.js";
import type { Parameter } from "../../model/http/input.js";
import { plainText } from "../../model/prose.js";
import type { Operation } from "../reader.js";
import { candidateNames } from "./naming.js";
import { isArgument } from "./parameters.js";
import type { DeclaredOperation } from "./paths.js";

/** An operation, with what its words say of it. */
export interface WordedOperation extends Pick<Operation, "names" | "moreNames">, Judgement {
  declared: DeclaredOperation;
  description: string;
  details?: string;
}

function proseOf({ raw, pathItem }: DeclaredOperation): { summary: string; text: string; isOwn: boolean } {
  const prose = raw.summary === undefined && raw.description === undefined ? pathItem : raw;
  return { summary: plainText(prose.summary), text: plainText(prose.description), isOwn: prose === raw };
}

/** Gives a function that names, describes and judges one of a spec's operations. It throws a SpecFault. */
export function wordingOf(
  all: readonly DeclaredOperation[],
  read: (parameter: RawParameter) => Parameter,
  table: SchemaTable,
): (declared: DeclaredOperation) => WordedOperation {
  const allMechanical = all.length >= 10 && all.filter(isMechanical).length >= all.length * 0.8;
  const boilerplate = boilerplateIn(all.map((declared) => proseOf(declared).text));
  return (declared) => {
    const { summary, text, isOwn } = proseOf(declared);
    const judgement = weigh(
      // A path's text is about all of its methods, so it says nothing of this one's effect.
      ...(isOwn ? endpointSigns(declared, summary, text) : endpointSigns(declared, "")),
      ...declared.parameters
        .filter(isArgument)
        .map((raw) => parameterSign(String(raw.name), () => facetsOf(read(raw).schema, table))),
    );
    return {
      declared,
      ...judgement,
      ...candidateNames(declared, allMechanical, judgement),
      ...describe(summary, text, declared.label.operation, boilerplate),
    };
  };
}
