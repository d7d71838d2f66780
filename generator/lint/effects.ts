import { describeEvidence } from "../../runtime/contract/evidence.js";
import { mayOnlyRead, readsByName } from "../model/effects/calls.js";
import type { Check } from "./check.js";

const READING_OPERATION = /^(GET |HEAD |Query\.|query )/;

/** The effects that rest on too little, or on signs that disagree, which only the API's owner can settle. */
export const checkEffect: Check = ({ tool, operation }) => {
  const { effect, evidence = {} } = tool;
  const said = describeEvidence(evidence);
  if (mayOnlyRead(tool, operation.names[0] ?? [])) {
    const message = `It is named like a read, but each call needs approval, since nothing shows that it is one (evidence: ${said}).`;
    return [{ rule: "effect-may-be-read", message, fix: { effect: "read" } }];
  }
  if (readsByName(tool)) {
    const message = `It runs unasked and is retried, only because of its ${said}. If it changes anything, make it a write.`;
    return [{ rule: "effect-from-name", message, fix: { effect: "read" } }];
  }
  if (effect === "read" || evidence.override || !READING_OPERATION.test(tool.operation)) return [];
  const message = `Its protocol says that it reads, but it is taken for ${effect === "write" ? "a write" : effect} (evidence: ${said}).`;
  return [{ rule: "effect-disputed", message, fix: { effect } }];
};
