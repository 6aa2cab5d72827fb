// A member's side of the handshake and the channel in docs/room-protocol.md.

import { recall, remember } from "./memory.js";

const { subtle } = crypto;
const SIGNING = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const AGREEING = { name: "ECDH", namedCurve: "P-256" };
const POINT = 65;
const HEADER = 9;
const LARGEST_PART = 60 * 1024;
const LARGEST_MESSAGE = 8 * 1024 * 1024;

/** @param {(Uint8Array | ArrayBuffer | string)[]} parts */
function joined(...parts) {
  const all = parts.map((part) =>
    typeof part === "string" ? new TextEncoder().encode(part) : new Uint8Array(part),
  );
  const bytes = new Uint8Array(all.reduce((size, part) => size + part.length, 0));
  all.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
  return bytes;
}

/** @param {Uint8Array | ArrayBuffer | string} data */
export function base64(data) {
  return btoa(Array.from(joined(data), (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {Uint8Array} key */
async function fingerprintOf(key) {
  const digest = (await subtle.digest("SHA-256", key)).slice(0, 16);
  return base64(digest).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {Uint8Array} key */
function cipherOf(key) {
  return subtle.importKey("raw", key, "AES-GCM", false, ["encrypt", "decrypt"]);
}

/** @param {Uint8Array} header */
function parametersOf(header) {
  return {
    name: "AES-GCM",
    iv: joined(new Uint8Array(4), header.slice(1)),
    additionalData: header,
  };
}

/**
 * Returns the key pair that identifies this browser to the room.
 * @param {string} room
 */
export async function identityFor(room) {
  const name = `identity ${room}`;
  if (!recall("localStorage", name)) {
    const { privateKey } = await subtle.generateKey(SIGNING, true, ["sign"]);
    remember(
      "localStorage",
      name,
      JSON.stringify({ version: 1, key: await subtle.exportKey("jwk", privateKey) }),
    );
  }
  const { key } = JSON.parse(recall("localStorage", name));
  const open = await subtle.importKey(
    "jwk",
    { ...key, d: undefined, key_ops: ["verify"] },
    SIGNING,
    true,
    ["verify"],
  );
  return {
    secret: await subtle.importKey("jwk", key, SIGNING, false, ["sign"]),
    open: await subtle.exportKey("raw", open),
  };
}

/** The encrypted channel. Await each method call before making the next. */
export class Channel {
  #sending;
  #receiving;
  #sent = 0n;
  #received = 0n;
  #held = joined();

  /**
   * @param {CryptoKey} sending
   * @param {CryptoKey} receiving
   */
  constructor(sending, receiving) {
    this.#sending = sending;
    this.#receiving = receiving;
  }

  /**
   * @param {string} kind
   * @param {Uint8Array} plain
   */
  async #frame(kind, plain) {
    const header = joined(kind, new Uint8Array(HEADER - 1));
    new DataView(header.buffer).setBigUint64(1, ++this.#sent);
    return joined(header, await subtle.encrypt(parametersOf(header), this.#sending, plain));
  }

  /** @param {object} message */
  async seal(message) {
    const frames = [];
    let rest = joined(JSON.stringify(message));
    for (; rest.length > LARGEST_PART; rest = rest.subarray(LARGEST_PART))
      frames.push(await this.#frame("M", rest.subarray(0, LARGEST_PART)));
    return [...frames, await this.#frame("D", rest)];
  }

  async renew() {
    const key = crypto.getRandomValues(new Uint8Array(32));
    const frame = await this.#frame("K", key);
    this.#sending = await cipherOf(key);
    return frame;
  }

  /**
   * @param {Uint8Array} frame
   * @returns {Promise<"part" | "renewed" | "altered" | "repeated" | "broken" | { text: string }>}
   */
  async open(frame) {
    const header = frame.slice(0, HEADER);
    const plain = await subtle
      .decrypt(parametersOf(header), this.#receiving, frame.subarray(HEADER))
      .catch(() => undefined);
    if (!plain) return "altered";
    const counter = new DataView(header.buffer).getBigUint64(1);
    if (counter <= this.#received) return "repeated";
    if (counter !== this.#received + 1n || this.#held.length + plain.byteLength > LARGEST_MESSAGE)
      return "broken";
    this.#received = counter;
    const kind = String.fromCharCode(header[0]);
    if (kind === "K") {
      this.#receiving = await cipherOf(joined(plain));
      return "renewed";
    }
    const whole = joined(this.#held, plain);
    this.#held = kind === "M" ? whole : joined();
    return kind === "M" ? "part" : { text: new TextDecoder().decode(whole) };
  }
}

/**
 * @param {{ owner: string, secret: string }} invitation
 * @param {Awaited<ReturnType<typeof identityFor>>} identity
 */
export async function knock(invitation, identity) {
  const ephemeral = await subtle.generateKey(AGREEING, false, ["deriveBits"]);
  const own = await subtle.exportKey("raw", ephemeral.publicKey);

  /**
   * Returns nothing unless the reply is from the owner and answers this join request.
   * @param {Uint8Array} reply
   */
  async function accept(reply) {
    const [theirs, owner] = [reply.slice(1, 1 + POINT), reply.slice(1 + POINT, 1 + 2 * POINT)];
    if ((await fingerprintOf(owner)) !== invitation.owner) return undefined;
    const transcript = joined(own, theirs, owner);
    const ownerKey = await subtle.importKey("raw", owner, SIGNING, false, ["verify"]);
    if (
      !(await subtle.verify(
        SIGNING,
        ownerKey,
        reply.slice(1 + 2 * POINT),
        joined("rein room 1 owner", transcript),
      ))
    )
      return undefined;

    const theirKey = await subtle.importKey("raw", theirs, AGREEING, false, []);
    const agreed = await subtle.deriveBits(
      { name: "ECDH", public: theirKey },
      ephemeral.privateKey,
      256,
    );
    const material = await subtle.importKey("raw", agreed, "HKDF", false, ["deriveBits"]);
    const hkdf = {
      name: "HKDF",
      hash: "SHA-256",
      salt: transcript,
      info: joined("rein room 1 keys"),
    };
    const keys = joined(await subtle.deriveBits(hkdf, material, 512));

    const claim = joined("rein room 1 member", transcript, identity.open);
    const secret = await subtle.importKey(
      "raw",
      joined(invitation.secret),
      { name: "HMAC", hash: "SHA-256" },
      false,
      ["sign"],
    );
    return {
      channel: new Channel(await cipherOf(keys.slice(0, 32)), await cipherOf(keys.slice(32))),
      credentials: {
        identity: base64(identity.open),
        signature: base64(await subtle.sign(SIGNING, identity.secret, claim)),
        proof: base64(await subtle.sign("HMAC", secret, claim)),
      },
    };
  }
  return { frame: joined("H", own), accept };
}
