import type { Effect } from "../../../runtime/contract/index.js";
import { describe } from "../../model/description.js";
import { effectOf } from "../../model/effects/http.js";
import { isMechanical } from "../../model/http/endpoint.js";
import { plainText } from "../../model/prose.js";
import type { Operation } from "../reader.js";
import { candidateNames } from "./naming.js";
import type { DeclaredOperation } from "./paths.js";

/** An operation, with what its words say of it. */
export interface WordedOperation extends Pick<Operation, "names" | "moreNames"> {
  declared: DeclaredOperation;
  effect: Effect;
  description: string;
  details?: string;
}

/** Each step is done for all operations before the next, which keeps its code in the processor's cache. */
export function readWords(all: readonly DeclaredOperation[]): WordedOperation[] {
  const allMechanical = all.length >= 10 && all.filter(isMechanical).length >= all.length * 0.8;
  return all
    .map((declared) => ({ declared, naming: candidateNames(declared, allMechanical) }))
    .map(({ declared, naming }) => {
      const { raw, pathItem } = declared;
      const prose = raw.summary === undefined && raw.description === undefined ? pathItem : raw;
      const [summary, rest] = [plainText(prose.summary), plainText(prose.description)];
      // A path's text is about all of its methods, so it says nothing of this one's effect.
      return { declared, naming, summary, rest, opening: prose === raw ? summary || rest : "" };
    })
    .map(({ declared, naming, summary, rest, opening }) => {
      return { declared, naming, summary, rest, effect: effectOf(declared, opening) };
    })
    .map(({ declared, naming: { names, moreNames }, effect, summary, rest }) => {
      const { description, details } = describe(summary, rest, declared.label.operation);
      return { declared, names, moreNames, effect, description, details };
    });
}
