// Each provider's documented rules, written out apart from the code that follows them. Each gives its complaints.
const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
const SHAPE = ["type", "description", "properties", "required", "additionalProperties", "items", "enum", "anyOf"];
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"];
const GEMINI = [...SHAPE, "$defs", "$ref", "format", "title", "prefixItems", "minimum", "maximum"];

function nodesOf(schema, level = 1) {
  const below = [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties];
  const beside = [
    schema.anyOf,
    schema.oneOf,
    schema.allOf,
    schema.prefixItems,
    Object.values(schema.$defs ?? {}),
  ].flat();
  const of = (children, at) => children.flatMap((child) => (typeof child === "object" ? nodesOf(child, at) : []));
  return [{ node: schema, level }, ...of(below, level + 1), ...of(beside, level)];
}

const broken = (rules) => Object.keys(rules).filter((rule) => !rules[rule]);
const is = (node, type) => [node.type].flat().includes(type);
const only = (node, keywords) => Object.keys(node).every((key) => keywords.includes(key));
const everyNode = (schema, rules) => nodesOf(schema).flatMap(({ node, level }) => broken(rules(node, level)));

const anywhere = (schema) => [
  ...broken({
    "object root": schema.type === "object" && !["anyOf", "oneOf", "allOf", "not", "enum"].some((key) => key in schema),
    "argument names": Object.keys(schema.properties).every((name) => /^[A-Za-z_][A-Za-z0-9_]{0,63}$/.test(name)),
  }),
  ...everyNode(schema, (node) => ({
    "list with items": !is(node, "array") || "items" in node,
    "reference resolves": !node.$ref || node.$ref.replace("#/$defs/", "") in (schema.$defs ?? {}),
    "distinct enum": new Set(node.enum).size === (node.enum ?? []).length,
  })),
];

const closed = (node) => ({
  typed: "type" in node !== "anyOf" in node,
  closed: !is(node, "object") || node.additionalProperties === false,
  "scalar enum": (node.enum ?? []).every((value) => typeof value !== "object"),
});

export function openaiComplaints({ name, parameters, strict }) {
  const plain = [
    ...anywhere(parameters),
    ...broken({ name: /^[\w-]{1,64}$/.test(name), set: typeof strict === "boolean" }),
  ];
  if (!strict) return plain;
  const nodes = nodesOf(parameters).map(({ node }) => node);
  const [names, values] = [
    nodes.flatMap((node) => Object.keys(node.properties ?? {})),
    nodes.flatMap((node) => node.enum ?? []),
  ];
  return [
    ...plain,
    ...broken({
      size: names.length <= 5000 && values.length <= 1000 && [...names, ...values].join("").length <= 120_000,
    }),
    ...everyNode(parameters, (node, level) => ({
      ...closed(node),
      levels: level <= 10,
      keywords: only(node, [...SHAPE, ...BOUNDS, "pattern", "format"]),
      format: !node.format || FORMATS.includes(node.format),
      "all required": String(Object.keys(node.properties ?? {})) === String(node.required ?? []),
      "long enum": !(node.enum?.length > 250 && node.enum.join("").length > 15_000),
    })),
  ];
}

export function anthropicComplaints({ name, input_schema, strict }) {
  const strictRules = (node) => ({
    ...closed(node),
    keywords: only(node, [...SHAPE, "pattern", "format", "minItems"]) && !(node.minItems > 1),
    format: !node.format || [...FORMATS, "uri"].includes(node.format),
  });
  return [
    ...anywhere(input_schema),
    ...broken({ name: /^[\w-]{1,128}$/.test(name) }),
    ...(strict ? everyNode(input_schema, strictRules) : []),
  ];
}

export function anthropicBudgetComplaints(tools) {
  const strict = tools.filter((tool) => tool.strict);
  const nodes = strict.flatMap((tool) => nodesOf(tool.input_schema)).map(({ node }) => node);
  const optional = nodes.flatMap((node) =>
    Object.keys(node.properties ?? {}).filter((key) => !node.required?.includes(key)),
  );
  const unions = nodes.filter((node) => node.anyOf || Array.isArray(node.type));
  return broken({ tools: strict.length <= 20, optional: optional.length <= 24, unions: unions.length <= 16 });
}

export const geminiComplaints = ({ name, parametersJsonSchema: schema }) => [
  ...anywhere(schema),
  ...broken({ name: /^[A-Za-z_][\w.:-]{0,127}$/.test(name) }),
  ...everyNode(schema, (node) => ({
    keywords: only(node, node.$ref ? ["$ref"] : GEMINI),
    "text enum": (node.enum ?? []).every((value) => typeof value === "string"),
    "required is declared": (node.required ?? []).every((key) => key in (node.properties ?? {})),
  })),
];
