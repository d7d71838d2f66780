const TOKEN_KINDS =
  "access|refresh|auth|id|api|bearer|session|client|root|secret|private|security|personal|bot|user|admin|deploy|registration|reset|vault|jwt";
const KEY_KINDS = "api|private|secret|secretaccess|signing|encryption|master";

const CREDENTIAL = new RegExp(
  `(passw(or)?d(hash)?|passphrase|secret(string|value)?|(${KEY_KINDS})key|privatekey(data|pem)|(${TOKEN_KINDS})token|connectionstring|^authorization|^cookie|^cv[cv])$`,
);
const MAX_REMEMBERED_NAMES = 10_000;
const verdicts = new Map<string, boolean>();

/** Whether a field holds a credential by its very name. A paging token does not. */
export function isCredentialName(name: string): boolean {
  let verdict = verdicts.get(name);
  if (verdict === undefined) {
    verdict = CREDENTIAL.test(
      name
        .slice(-40)
        .toLowerCase()
        .replace(/[-_.\s]/g, ""),
    );
    if (verdicts.size < MAX_REMEMBERED_NAMES && name.length <= 100) verdicts.set(name, verdict);
  }
  return verdict;
}

/** Only these can be a credential. A `secret` that is an object describes one, and `has_password` is a fact. */
export const isScalar = (value: unknown): boolean =>
  typeof value === "string" ? value !== "" : typeof value === "number" || typeof value === "bigint";

/** A field named just `token` may as well hold a currency or a word. */
const looksRandom = (value: unknown): boolean => typeof value === "string" && /^\S{16,}$/.test(value);

/** Whether a field that nobody has declared secret evidently is. Variables and headers come as a name and a value. */
export function isEvidentSecret(holder: Readonly<Record<string, unknown>>, key: string): boolean {
  const value = holder[key];
  if (!isScalar(value)) return false;
  const name = key === "value" ? (holder.name ?? holder.key) : key === "Value" ? (holder.Name ?? holder.Key) : key;
  return typeof name === "string" && (isCredentialName(name) || (/^token$/i.test(name) && looksRandom(value)));
}
