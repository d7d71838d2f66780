import { createPrivateKey, type KeyObject, randomUUID } from "node:crypto";
import { SignJWT } from "jose/jwt/sign";
import { Refusal } from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { type OAuthClient, tokenUrlOf } from "./token-endpoint.js";

/** Salesforce takes none that lasts longer. */
const LIFETIME = "3 minutes";

/** By the key's curve, or else its type. */
const ALGORITHMS = { rsa: "RS256", prime256v1: "ES256", secp384r1: "ES384", secp521r1: "ES512", ed25519: "EdDSA" };

/** The JWT with which a service account proves who it is (RFC 7523). Rejects with a Refusal. */
export async function signAssertion(client: OAuthClient, scope: string): Promise<string> {
  const { client_id = "", private_key = "" } = client.values;
  const { audience = tokenUrlOf(client).href, subject = client_id, key_id, private_key_env } = client.credential;
  try {
    // A key that was copied out of a JSON file has its line breaks written as \n.
    const key = createPrivateKey(private_key.replaceAll("\\n", "\n"));
    // Google reads the scopes from the assertion, and other providers from the request.
    return await new SignJWT(scope === "" ? {} : { scope })
      .setProtectedHeader({ alg: algorithmOf(key), typ: "JWT", kid: key_id })
      .setIssuer(client_id)
      .setSubject(subject)
      .setAudience(audience)
      .setIssuedAt()
      .setExpirationTime(LIFETIME)
      .setJti(randomUUID())
      .sign(key);
  } catch {
    const kinds = "RSA of 2048 bits or more, ECDSA or Ed25519";
    throw new Refusal(
      "misconfigured",
      `${private_key_env} must hold a private key in PEM form, with no passphrase: ${kinds}.`,
    );
  }
}

const algorithmOf = ({ asymmetricKeyDetails, asymmetricKeyType }: KeyObject): string =>
  own(ALGORITHMS, asymmetricKeyDetails?.namedCurve ?? String(asymmetricKeyType)) ?? "";
