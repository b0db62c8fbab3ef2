import {
  base64URLStringToBuffer,
  bufferToBase64URLString,
  type PublicKeyCredentialCreationOptionsJSON,
  startAuthentication,
  startRegistration,
} from "@simplewebauthn/browser";
import { api } from "../api/client";
import { pairingCode, readOrder, type Reading } from "../decode/order";

const POINT_BYTES = 64;

/** The challenge is the one that the page worked out, whatever the server's options hold. */
export async function sign({ challenge }: Reading, options: object | null) {
  const own = {
    challenge: bufferToBase64URLString(new Uint8Array(challenge).buffer),
    userVerification: "required",
  } as const;
  return { ...(await startAuthentication({ optionsJSON: { ...options, ...own } }).catch(explain)) };
}

export async function signIn() {
  const { order_id, order, options } = await api("post", "/session/order");
  const credential = await sign(await readOrder(order, { type: "sign_in" }), options);
  await api("post", "/session", { body: { order_id, credential } });
}

/** Gives the pairing code, worked out from the key that this device made. */
export async function createPasskey(name: string): Promise<string | null> {
  const { options } = await api("post", "/pairing/options", { body: { name } });
  const optionsJSON = options as unknown as PublicKeyCredentialCreationOptionsJSON;
  const credential = await startRegistration({ optionsJSON }).catch(explain);
  await api("post", "/pairing/passkey", { body: { credential: { ...credential } } });
  const { publicKey } = credential.response;
  return publicKey ? pairingCode(new Uint8Array(base64URLStringToBuffer(publicKey)).slice(-POINT_BYTES)) : null;
}

function explain(error: Error): never {
  if (error.name !== "NotAllowedError") throw error;
  throw new Error("The passkey was not used. The prompt was dismissed, or the device could not verify you.");
}
