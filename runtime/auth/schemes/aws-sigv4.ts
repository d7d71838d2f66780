import type { AwsSigV4Credential } from "../../contract/index.js";
import { Refusal } from "../../contract/transport.js";
import { isHeaderText } from "../../net/headers.js";
import { formsOf } from "../../util/scrub.js";
import { NO_SECRETS } from "../secrets.js";
import type { Scheme } from "./scheme.js";

/** AWS's specs list the parts of a signature as parameters of every operation. */
const SIGNATURE_PARTS = "Algorithm Content-Sha256 Credential Date Security-Token Signature SignedHeaders".split(" ");

/** A proxy may change any other header on the way. */
const SIGNED_HEADERS = /^(?:host|content-type|content-md5|x-amz-.*)$/;

export const awsSigV4: Scheme<AwsSigV4Credential> = {
  types: ["aws_sigv4"],
  preset: () => ({
    type: "aws_sigv4",
    service: "",
    region: "",
    access_key_id_env: "AWS_ACCESS_KEY_ID",
    secret_access_key_env: "AWS_SECRET_ACCESS_KEY",
    session_token_env: "AWS_SESSION_TOKEN",
  }),
  keys: () => ["service", "region", "access_key_id_env", "secret_access_key_env", "session_token_env"],
  lacks: ({ service, region }) =>
    service && region ? undefined : 'A signature needs "service" and "region", such as s3 and us-east-1.',
  parameters: () =>
    SIGNATURE_PARTS.flatMap((part) =>
      (["header", "query"] as const).map((place) => ({ place, name: `X-Amz-${part}` })),
    ),
  describe: ({ service, region, access_key_id_env, secret_access_key_env }) =>
    `an AWS signature for ${service} in ${region} from ${access_key_id_env} and ${secret_access_key_env}`,

  variables: (credential) => [
    { field: "access_key_id", name: credential.access_key_id_env },
    { field: "secret_access_key", name: credential.secret_access_key_env, secret: true },
    { field: "session_token", name: credential.session_token_env, secret: true, mayBe: "unset" },
  ],
  async authorize({ service, region }, { values }) {
    const [{ default: aws4 }, { hash }] = await Promise.all([import("aws4"), import("node:crypto")]);
    const [accessKeyId = "", secretAccessKey = ""] = [values.access_key_id?.trim(), values.secret_access_key?.trim()];
    const sessionToken = values.session_token?.trim();
    if (!isHeaderText(accessKeyId + (sessionToken ?? ""))) {
      throw new Refusal("misconfigured", "The AWS key holds a character that cannot be sent, such as a line break.");
    }
    return {
      ...NO_SECRETS,
      values: [accessKeyId, secretAccessKey, sessionToken].flatMap((value) => (value ? formsOf(value) : [])),
      sign(request) {
        const headers = new Map(request.headers);
        headers.set("x-amz-content-sha256", hash("sha256", request.body ?? ""));
        if (sessionToken) headers.set("x-amz-security-token", sessionToken);
        const path = unambiguous(request.path);
        const { method, origin } = request;
        const covered = Object.fromEntries([...headers].filter(([name]) => SIGNED_HEADERS.test(name)));
        // The body is covered by its digest. Given the body itself, the library would invent a content type.
        const signed = aws4.sign(
          { service, region, method, host: new URL(origin).host, path, headers: covered },
          { accessKeyId, secretAccessKey },
        );
        for (const [name, value] of Object.entries(signed.headers ?? {})) headers.set(name.toLowerCase(), `${value}`);
        return { ...request, path, headers };
      },
    };
  },
};

/** S3 reads a `+` in a path as a space, and services differ on one in a query. Escaped, each means one thing to all. */
function unambiguous(target: string): string {
  const [path = "", ...query] = target.split("?");
  return [path.replaceAll("+", "%2B"), ...query.map((part) => part.replaceAll("+", "%20"))].join("?");
}
