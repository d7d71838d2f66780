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

/** Bytes as either driver gives them. */
export type Sealed = Uint8Array | ArrayBuffer;

/** Encrypts what the store keeps, and digests what it only compares. */
export class Cipher {
  readonly #sealing: KeyObject;
  readonly #digesting: string;
  #nonces = Buffer.alloc(0);

  constructor(secret: string, salt: string) {
    const material = secret.length < STRONG_SECRET_LENGTH ? scryptSync(secret, salt, 32) : secret;
    const derive = (purpose: string) => Buffer.from(hkdfSync("sha256", material, salt, purpose, 32));
    this.#sealing = createSecretKey(derive("reach seal"));
    this.#digesting = derive("reach digest").toString("hex");
  }

  /** Keyed, so that nobody can find a short value by trying them all. SHA-512/256 is safe with its key as a prefix. */
  digest(...parts: readonly unknown[]): string {
    return hash("sha512-256", this.#digesting + canonical(parts), "base64url").slice(0, 24);
  }

  seal(rowId: string, value: unknown): Buffer {
    return this.sealJson(rowId, JSON.stringify(value));
  }

  /** The format byte, the nonce, the JSON under AES-256-GCM, and the tag. It opens only in the row with this id. */
  sealJson(rowId: string, json: string): Buffer {
    // Asking for a few random bytes costs as much as the encryption.
    if (this.#nonces.length === 0) this.#nonces = randomBytes(NONCE_BYTES * 256);
    const nonce = this.#nonces.subarray(0, NONCE_BYTES);
    this.#nonces = this.#nonces.subarray(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#sealing, nonce).setAAD(Buffer.from(rowId));
    const body = cipher.update(json, "utf8");
    return Buffer.concat([Buffer.of(FORMAT), nonce, body, cipher.final(), cipher.getAuthTag()]);
  }

  open<T>(rowId: string, sealed: Sealed): T {
    const bytes = sealed instanceof Uint8Array ? sealed : new Uint8Array(sealed);
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.#sealing, bytes.subarray(1, 1 + NONCE_BYTES));
      decipher.setAAD(Buffer.from(rowId)).setAuthTag(bytes.subarray(-TAG_BYTES));
      const body = decipher.update(bytes.subarray(1 + NONCE_BYTES, -TAG_BYTES));
      return JSON.parse(Buffer.concat([body, decipher.final()]).toString()) as T;
    } catch {
      throw new StoreError(`The store's record ${rowId} is damaged, or was changed by something else.`, true);
    }
  }
}
