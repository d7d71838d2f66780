import { z } from "zod";
import { headerName, headerValue, text, url, variable } from "./value-schemas.js";

/** A provider that the API hosts itself can be named by a path, which follows the API's URL. */
const endpoint = z.union([url, z.string().regex(/^\/(?![/\\])/)], "Give a whole URL, or a path that begins with /.");

/** The keys of every scheme. Each scheme in runtime/auth/schemes says which of them it takes. */
export const authSchema = z
  .strictObject({
    type: z.enum(["bearer", "api_key", "basic", "oauth2", "aws_sigv4", "none"]).describe("Default: the spec's scheme."),
    replaces: z.union([text, z.array(text)]).describe("The ordinary parameters that the credential stands in for."),

    token_env: variable,
    token_file: text.describe("A file that holds the token, and is read again when it changes."),
    header: headerName,
    query: text,
    cookie: text,
    body: text.describe("A top-level field of the request body."),
    prefix: headerValue,

    username_env: variable,
    password_env: variable,

    flow: z
      .enum(["client_credentials", "authorization_code", "token_exchange", "jwt_bearer"])
      .describe("Default: the spec's flow."),
    token_url: endpoint,
    authorization_url: endpoint.describe("The page where a user consents."),
    authorization_params: z
      .record(text, z.union([z.string(), z.int(), z.boolean()]).transform(String))
      .describe("More for that page, such as access_type: offline."),
    revocation_url: endpoint.describe("Told when a connection is removed."),
    client_id_env: variable,
    client_secret_env: variable,
    scopes: z.array(text),
    client_auth: z.enum(["basic", "body"]),
    audience: text.describe("Whom the token is for."),
    resource: text.describe("The API's URI, as in RFC 8707."),
    private_key_env: variable.describe("The PEM key that signs a jwt_bearer assertion."),
    key_id: text,
    subject: text.describe("The account that a jwt_bearer assertion acts for. Default: the client."),

    service: z.string().regex(/^[\w.-]+$/, "Give the service's signing name, such as s3."),
    region: z.string().regex(/^[\w-]+$/, "Give a region such as us-east-1."),
    access_key_id_env: variable,
    secret_access_key_env: variable,
    session_token_env: variable,
  })
  .partial();
