import {
  createCipheriv,
  createDecipheriv,
  createSecretKey,
  hash,
  hkdfSync,
  type KeyObject,
  randomBytes,
  scryptSync,
} from "node:crypto";
import { canonical } from "../util/values.js";
import { StoreError } from "./database.js";

const FORMAT = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** A shorter secret may be a password, and is stretched. */
const STRONG_SECRET_LENGTH = 32;

export type Sealed = Uint8Array;

/** What one secret gives. */
export interface Key {
  sealing: KeyObject;
  signing: string;
  /** Tells the key from any other, and nothing about it. */
  check: string;
}

/** A store's key, and what it has taken over from the keys before it. */
export interface Keyring {
  key: Key;
  /** The first key's `signing`. A digest cannot be made anew, so this never changes. */
  digesting: string;
  former: readonly KeyObject[];
}

export function deriveKey(secret: string, salt: string): Key {
  const material = secret.length < STRONG_SECRET_LENGTH ? scryptSync(secret, salt, 32) : secret;
  const derive = (purpose: string) => Buffer.from(hkdfSync("sha256", material, salt, purpose, 32));
  const signing = derive("reach digest").toString("hex");
  return { sealing: createSecretKey(derive("reach seal")), signing, check: keyedDigest(signing, ["key_check"]) };
}

/** Encrypts what the store keeps, and digests what it only compares. */
export class Cipher {
  constructor(
    /** Replaced when this process learns of a rotation. */
    public keyring: Keyring,
    /** The keys to which another process may have rotated since. */
    private readonly nextKeys: () => readonly Key[] = () => [],
  ) {}

  /** Keyed, so that nobody can find a short value by trying them all. */
  digest(...parts: readonly unknown[]): string {
    return keyedDigest(this.keyring.digesting, parts);
  }

  /** Unlike a digest, it changes with the key, so that an old key cannot forge it. */
  sign(data: unknown): string {
    return keyedDigest(this.keyring.key.signing, ["signature", data]);
  }

  seal(rowId: string, value: unknown): Buffer {
    return this.sealJson(rowId, JSON.stringify(value));
  }

  sealJson(rowId: string, json: string): Buffer {
    return encrypt(this.keyring.key.sealing, rowId, json);
  }

  open<T>(rowId: string, sealed: Sealed): T {
    const plain = decrypt(this.keyring.key.sealing, rowId, sealed) ?? this.openWithOtherKeys(rowId, sealed);
    if (plain) return JSON.parse(plain.toString()) as T;
    throw new StoreError(`The store's record ${rowId} is damaged, or is under a key that this process lacks.`, true);
  }

  openWithOtherKeys(rowId: string, sealed: Sealed): Buffer | undefined {
    for (const key of this.#otherKeys()) {
      const plain = decrypt(key, rowId, sealed);
      if (plain) return plain;
    }
    return undefined;
  }

  *#otherKeys(): Generator<KeyObject> {
    yield* this.keyring.former;
    for (const { sealing, check } of this.nextKeys()) if (check !== this.keyring.key.check) yield sealing;
  }
}

/** SHA-512/256 is safe with its key as a prefix. */
function keyedDigest(key: string, parts: readonly unknown[]): string {
  return hash("sha512-256", key + canonical(parts), "base64url").slice(0, 24);
}

let nonces = Buffer.alloc(0);

/** The format byte, the nonce, the JSON under AES-256-GCM, and the tag. It opens only in the row with this id. */
export function encrypt(key: KeyObject, rowId: string, json: string | Buffer): Buffer {
  // Asking for a few random bytes costs as much as the encryption.
  if (nonces.length === 0) nonces = randomBytes(NONCE_BYTES * 256);
  const nonce = nonces.subarray(0, NONCE_BYTES);
  nonces = nonces.subarray(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(rowId));
  const body = cipher.update(json);
  return Buffer.concat([Buffer.of(FORMAT), nonce, body, cipher.final(), cipher.getAuthTag()]);
}

/** Undefined unless it was sealed with this key, for this row. */
export function decrypt(key: KeyObject, rowId: string, sealed: Sealed): Buffer | undefined {
  try {
    const nonce = sealed.subarray(1, 1 + NONCE_BYTES);
    const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(rowId)).setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(1 + NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
