import { calculatePKCECodeChallenge } from "oauth4webapi";

export interface AuthorizationRequest {
  client_id: string;
  redirect_uri: string;
  scopes: readonly string[];
  state: string;
  /** The PKCE secret, of which only a digest goes through the browser. */
  verifier: string;
}

/** The provider's page for one authorization code request. `more` cannot replace what makes the request safe. */
export async function authorizationUrl(
  endpoint: URL,
  { scopes, verifier, ...request }: AuthorizationRequest,
  more: Readonly<Record<string, string>>,
): Promise<string> {
  const url = new URL(endpoint);
  const parameters = {
    ...more,
    ...request,
    ...(scopes.length > 0 && { scope: [...new Set(scopes)].join(" ") }),
    response_type: "code",
    code_challenge: await calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url.href;
}
