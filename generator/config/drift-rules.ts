import type { Direction } from "../model/schemas.js";

/** Worst first. */
export const LEVELS = ["breaking", "risky", "safe"] as const;
export type Level = (typeof LEVELS)[number];

interface Rule {
  id: string;
  level: Level;
  advice: string;
  /** Protocols whose own compatibility rules give it another level. */
  levelIn?: Readonly<Record<string, Level>>;
  /** Accepting it would be no use, since generation stops or the output is not what Reach wrote. */
  mustFix?: true;
}

type Verdict = readonly [level: Level, advice?: string, levelIn?: Rule["levelIn"]];

const REGENERATE = "Generate again.";
const FIX_CALLS = "Change the calls that send such values.";
const GIVE_IT = 'Give it in every call, or pin it with "value" or "from".';
const HANDLE = "Make sure that the code which reads it copes.";
const READ_IT = 'A model will read the new text. Check it, or set your own with "description".';

/** Each way in which a schema can change, judged for what a tool sends and for what it returns. */
const SCHEMA_RULES = {
  "field-added": [["safe"], ["safe"]],
  "required-field-added": [["breaking", GIVE_IT], ["safe"]],
  "field-removed": [
    ["breaking", "Stop sending it."],
    ["breaking", 'Stop reading it. A "result_shape" limits findings to the fields that you use.'],
  ],
  "field-moved": [
    ["breaking", "Send them in their new place."],
    ["breaking", 'Read them from their new place, or keep the old one with a "result_shape".'],
  ],
  "became-required": [["breaking", GIVE_IT], ["safe"]],
  "became-optional": [["safe"], ["breaking", "Handle its absence.", { grpc: "risky" }]],
  "became-nullable": [["safe"], ["breaking", "Handle null."]],
  "became-non-null": [["breaking", "Stop sending null."], ["safe"]],
  "type-changed": [
    ["breaking", "Send the new type."],
    ["breaking", "Read the new type."],
  ],
  "type-narrowed": [
    ["breaking", FIX_CALLS],
    ["safe", REGENERATE, { graphql: "breaking" }],
  ],
  "type-widened": [
    ["safe", REGENERATE, { graphql: "breaking" }],
    ["breaking", HANDLE],
  ],
  "enum-value-added": [["safe"], ["risky", "Handle the new values."]],
  "enum-value-removed": [
    ["breaking", FIX_CALLS],
    ["safe", "Remove the code that expects them.", { graphql: "breaking" }],
  ],
  "variant-added": [["safe"], ["breaking", "Handle the new form.", { graphql: "risky" }]],
  "variant-removed": [
    ["breaking", FIX_CALLS],
    ["safe", "Remove the code that expects it.", { graphql: "breaking" }],
  ],
  "became-exclusive": [["breaking", "Send the fields of one form only."], ["safe"]],
  "became-inclusive": [["safe"], ["risky", HANDLE]],
  "constraint-tightened": [["breaking", FIX_CALLS], ["safe"]],
  "constraint-loosened": [["safe"], ["risky", HANDLE]],
  "constraint-changed": [
    ["risky", "Check that the values which you send still fit."],
    ["risky", HANDLE],
  ],
  closed: [["breaking", "Send only the declared fields."], ["safe"]],
  opened: [["safe"], ["safe"]],
  "default-changed": [["risky", "Give the value where calls rely on the old default."], ["safe"]],
  deprecated: [
    ["risky", "Plan to stop sending it."],
    ["risky", "Plan to stop reading it."],
  ],
  "description-changed": [["risky", READ_IT], ["safe"]],
} as const satisfies Record<string, readonly [input: Verdict, result: Verdict]>;

const TOOL_RULES = {
  "tool-removed": ["breaking", "Remove its uses, or move them to another tool."],
  "tool-renamed": ["breaking", 'Use the new name, or keep the old one with "name".'],
  "argument-renamed": ["breaking", 'Use the new name, or keep the old one with "name".'],
  "tool-added": ["risky", 'Review it before a model is offered it, or leave it out with "exclude".'],
  "tool-deprecated": ["risky", "Plan to stop using it."],
  "description-changed": ["risky", READ_IT],
  "effect-weakened": ["breaking", 'It needs less approval by default. If that is wrong, set "effect".'],
  "effect-strengthened": ["breaking", 'It needs more approval by default. Set "approval" or "effect" if need be.'],
  "wire-changed": ["breaking", "Generate again, and release together with the upstream."],
  "wire-adjusted": ["risky", "Generate again, and try a call."],
  "field-number-changed": ["breaking", "Old and new code misread each other. Release together with the upstream."],
  "presence-changed": ["safe"],
  "field-deselected": ["risky", 'The upstream still has it. To keep it, name it in a "result_shape".'],
  "auth-changed": ["breaking", 'Provide the new credential, or set "auth".'],
  "auth-added": ["risky", 'Check which credential will be sent, or choose one with "auth".'],
  "pin-removed": ["breaking", "If the upstream renamed it, pin the new name, or a model will choose the value."],
  "unseen-default-changed": ["risky", 'Check the new default, or pin the old one with "value".'],
  "guard-loosened": ["breaking", "A call can now do or reveal more. Restore the guard, unless this is meant."],
  "guard-changed": ["risky", "Check that this is meant."],
  "setting-changed": ["safe"],
} as const satisfies Record<string, Verdict>;

const PROJECT_RULES = {
  "override-stale": "Correct the overrides. Generation stops until then.",
  "shape-field-removed": 'Correct the "result_shape". Generation stops until then.',
  "origin-added": "Generation stops until then.",
  "file-edited": "Move the change to the overrides, and generate again.",
  "files-formatted": "Have the formatter ignore the output folder, and generate again.",
  "overrides-changed": "Generate again. The runtime refuses a stale lock.",
  "file-missing": "Generate again, and commit the whole output.",
} as const;

export type ChangeKind = keyof typeof SCHEMA_RULES;
export type RuleId = `${"input" | "result"}-${ChangeKind}` | keyof typeof TOOL_RULES | keyof typeof PROJECT_RULES;

export const schemaRule = (direction: Direction, kind: ChangeKind): RuleId =>
  `${direction === "request" ? "input" : "result"}-${kind}`;

function rule(id: string, [level, advice = REGENERATE, levelIn]: Verdict): Rule {
  return { id, level, advice, levelIn };
}

const ALL: readonly Rule[] = [
  ...Object.entries(SCHEMA_RULES).flatMap(([kind, [input, result]]) => [
    rule(`input-${kind}`, input),
    rule(`result-${kind}`, result),
  ]),
  ...Object.entries(TOOL_RULES).map(([id, verdict]) => rule(id, verdict)),
  ...Object.entries(PROJECT_RULES).map(([id, advice]): Rule => ({ ...rule(id, ["breaking", advice]), mustFix: true })),
];

export const RULES = Object.fromEntries(ALL.map((one) => [one.id, one])) as Readonly<Record<RuleId, Rule>>;
