import type { Action } from "../api/client";

/** The review's title, and what is said once it is done. */
export const WORDING: Record<Action["type"], [title: string, done: string]> = {
  grant: ["Create a key", "Key created"],
  adjust: ["Change limits", "Limits changed"],
  reset: ["Reset the send count", "Send count reset"],
  revoke: ["Revoke a key", "Key revoked"],
  revoke_all: ["Revoke all keys", "All keys revoked"],
  approve: ["Approve once", "Approved and sent"],
  set_denied: ["Change the denylist", "Denylist changed"],
  add_passkey: ["Add a passkey", "Passkey added"],
  remove_passkey: ["Remove a passkey", "Passkey removed"],
  resume_key: ["Resume a key", "Key resumed"],
  add_contact: ["Add a contact", "Contact added"],
  remove_contact: ["Remove a contact", "Contact removed"],
  add_token: ["Add a token", "Token added"],
  set_rpc_urls: ["Change RPC endpoints", "Endpoints changed"],
  use_network: ["Switch network", "Network switched"],
  add_alert: ["Add an alert destination", "Destination added"],
  remove_alert: ["Remove an alert destination", "Destination removed"],
  set_config: ["Change settings", "Settings saved"],
};
