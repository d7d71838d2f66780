import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
  scryptSync,
} from "node:crypto";
import { canonical } from "../values.js";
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
  readonly #digesting: KeyObject;

  constructor(secret: string, salt: string) {
    const material = secret.length < STRONG_SECRET_LENGTH ? scryptSync(secret, salt, 32) : secret;
    const derive = (purpose: string) => createSecretKey(Buffer.from(hkdfSync("sha256", material, salt, purpose, 32)));
    this.#sealing = derive("reach seal");
    this.#digesting = derive("reach digest");
  }

  /** Keyed, so that nobody can find a short value by trying them all. */
  digest(...parts: readonly unknown[]): string {
    return createHmac("sha256", this.#digesting).update(canonical(parts)).digest().toString("base64url", 0, 18);
  }

  /** The format byte, the nonce, the JSON under AES-256-GCM, and the tag. It opens only in the row with this id. */
  seal(rowId: string, value: unknown): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#sealing, nonce).setAAD(Buffer.from(rowId));
    const body = cipher.update(JSON.stringify(value), "utf8");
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
