import {
  buildClientSchema,
  getIntrospectionQuery,
  type IntrospectionOptions,
  type IntrospectionQuery,
  lexicographicSortSchema,
  printSchema,
} from "graphql";
import { isRecord } from "../../runtime/util/json.js";
import { scrubError } from "../../runtime/util/scrub.js";
import { clip, messageOf } from "../../runtime/util/text.js";
import { type Access, shown } from "./access.js";
import { Fetched, PullError } from "./fetched.js";
import { parseData } from "./references.js";

/** A server refuses the whole query if it lacks one of these, so the fullest is tried first. */
const DIALECTS: readonly IntrospectionOptions[] = [
  { inputValueDeprecation: true, specifiedByUrl: true, oneOf: true },
  { inputValueDeprecation: true, specifiedByUrl: true },
  {},
];

/** An endpoint's schema as sorted SDL, which does not change with the order in which a server lists its types. */
export async function introspect(url: URL, access: Access): Promise<Fetched> {
  const pass = await access.pass(url);
  let failure = new PullError();
  for (const dialect of DIALECTS) {
    const query = getIntrospectionQuery(dialect);
    const content = await access.fetch(url, pass, { query, operationName: "IntrospectionQuery" }).catch((error) => {
      if (!(error instanceof PullError && /: HTTP 4(00|22)\b/.test(error.message))) throw error;
      failure = error;
    });
    if (!content) continue;
    const reply = parseData("reply.json", content);
    const { data, errors } = isRecord(reply) ? reply : {};
    const [error] = Array.isArray(errors) ? errors : [];
    if (error === undefined && isRecord(data)) return Fetched.of("schema.graphql", Buffer.from(toSdl(data, url)));
    const cause = isRecord(error)
      ? scrubError(String(error.message), pass.secrets)
      : "The reply is not one of GraphQL.";
    failure = new PullError(`${shown(url)} refused introspection: ${clip(cause, 300)}`);
  }
  throw failure;
}

function toSdl(data: object, url: URL): string {
  try {
    return `${printSchema(lexicographicSortSchema(buildClientSchema(data as IntrospectionQuery)))}\n`;
  } catch (error) {
    throw new PullError(`${shown(url)} gave an incomplete schema: ${clip(messageOf(error), 300)}`);
  }
}
