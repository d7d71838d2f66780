import { essenceOf } from "../../runtime/net/headers.js";
import { listOf } from "../../runtime/util/text.js";
import type { BuiltApi } from "../build/build-api.js";
import { mentionsBase64 } from "../model/base64-advice.js";
import type { BuiltTool } from "../overrides/links.js";
import { groupBy, sample } from "../support/util.js";

const yamlKey = (key: string): string => (/^[\w.-]+$/.test(key) ? key : JSON.stringify(key));

const overrideLine = (api: string, { tool }: BuiltTool, setting: string): string =>
  `  apis: { ${yamlKey(api)}: { tools: { ${yamlKey(tool.operation_id ?? tool.operation)}: { ${setting} } } } }`;

const namesOf = (tools: readonly BuiltTool[]): string =>
  sample(
    tools.map(({ tool }) => tool.name),
    3,
  );

/** Tools whose operation takes request types that mean different things, where the overrides choose none. */
function requestTypeNotes({ api, builtTools }: BuiltApi): string[] {
  const open = builtTools.filter(({ operation, settings }) => {
    const { sent = "", rivals = [] } = operation.requestTypes ?? {};
    const isChosen = essenceOf(settings.values.media_type ?? "") === essenceOf(sent);
    return rivals.length > 0 && !isChosen;
  });
  const bySent = groupBy(open, ({ operation }) => operation.requestTypes?.sent);
  return [...bySent].flatMap(([sent, tools]) => {
    const [first] = tools;
    const rivals = first?.operation.requestTypes?.rivals ?? [];
    if (!first) return [];
    return [
      `${namesOf(tools)} will send ${sent}. The API also takes ${listOf(rivals, "or")}, with another meaning. To choose:`,
      overrideLine(api.name, first, `media_type: ${JSON.stringify(rivals[0])}`),
    ];
  });
}

/** Plain text arguments that ask for base64, which a model writes badly. */
function base64Notes({ api, builtTools }: BuiltApi): string[] {
  const argumentOf = ({ tool }: BuiltTool): string | undefined =>
    Object.entries(tool.input.properties).find(
      ([name, { type, description }]) =>
        type === "string" && mentionsBase64(description) && !/token|cursor/i.test(name) && !tool.arguments?.[name],
    )?.[0];
  const tools = builtTools.filter((one) => one.tool.effect !== "read" && argumentOf(one) !== undefined);
  const [first] = tools;
  if (!first) return [];
  return [
    `In ${namesOf(tools)}, a model must write base64 itself. To have plain text encoded for it:`,
    overrideLine(api.name, first, `params: { ${argumentOf(first)}: { type: bytes } }`),
  ];
}

/** A key in `Authorization` mostly follows a word, which Swagger 2.0 cannot declare. Without it every call is refused. */
function prefixNotes({ api }: BuiltApi): string[] {
  const bare = Object.values(api.credentials ?? {}).find(
    (one) => one.type === "token" && /^authorization$/i.test(one.header ?? "") && one.prefix === undefined,
  );
  if (bare?.type !== "token") return [];
  const source = bare.token_file ? `token_file: ${JSON.stringify(bare.token_file)}` : `token_env: ${bare.token_env}`;
  return [
    `${bare.token_file ?? bare.token_env} is sent in Authorization as it is. If the API wants a word before it (or prefix: "" if not):`,
    `  apis: { ${yamlKey(api.name)}: { auth: { type: api_key, header: Authorization, prefix: "Bearer ", ${source} } } }`,
  ];
}

/** Where a spec leaves open something that could change data or fail every call: what was chosen, and the override that settles it. */
export const ambiguityNotes = (api: BuiltApi): string[] => [
  ...requestTypeNotes(api),
  ...base64Notes(api),
  ...prefixNotes(api),
];
