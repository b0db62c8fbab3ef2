/** Names for what an order holds. The build's own tables come first, and what only the server knows is marked. */

import { useApi } from "../api/client";
import type { Decoded } from "../decode/effects";
import { exact, fromUnits, short } from "../lib/amounts";
import { title } from "../lib/names";

interface Token {
  symbol: string;
  address: string;
  decimals: number;
}

declare const NETWORKS: {
  name: string;
  family: string;
  chainId: string;
  tokens: Token[];
  protocols: Record<string, Record<string, string>>;
}[];

const UNLIMITED = 2n ** 255n;
const same = (one: string, other: string) => BigInt(one) === BigInt(other);
const find = (tokens: Token[] | undefined, address: string) => tokens?.find((token) => same(token.address, address));

export type Glossary = ReturnType<typeof useGlossary>;

export function useGlossary({ family, chainId, account, spell }: Decoded) {
  const shipped = NETWORKS.find((each) => each.family === family && BigInt(each.chainId) === chainId);
  const served = useApi("/networks").data?.find((each) => each.family === family && BigInt(each.chain_id) === chainId);
  const contacts = useApi("/contacts").data ?? {};
  const keys = useApi("/keys").data?.keys ?? [];
  const coin = shipped?.tokens[0];
  const native = (shipped ?? served)?.tokens[0]?.address ?? "0x0";

  /** A token that is not in the build is named by its address too, and counted in the units that are signed. */
  function amount(units: bigint, address: string | null): string {
    if (units >= UNLIMITED)
      return `Unlimited ${(address && (find(shipped?.tokens, address)?.symbol ?? spell(address))) ?? ""}`;
    const whole = (token: Token) => `${exact(fromUnits(units, token.decimals))} ${token.symbol}`;
    const signed = `${exact(units.toString())} base units`;
    if (!address) return signed;
    const [known, told] = [find(shipped?.tokens, address), find(served?.tokens, address)];
    return known ? whole(known) : `${signed} of ${spell(address)}${told ? ` (${whole(told)}, says the server)` : ""}`;
  }

  function name(address: string): string | undefined {
    if (!BigInt(address)) return "The zero address";
    if (same(address, account)) return "Your account";
    const protocol = Object.entries(shipped?.protocols ?? {}).find(([, parts]) =>
      Object.values(parts).some((part) => same(part, address)),
    );
    const contact = Object.entries(contacts).find(([, own]) => own[family] && same(own[family], address));
    return find(shipped?.tokens, address)?.symbol ?? (protocol ? title(protocol[0]) : contact?.[0]);
  }

  return {
    network: shipped ? title(shipped.name) : `Chain id ${chainId}`,
    native,
    amount,
    /** Rounded up, so that it stays an upper bound. */
    fee: (units: bigint) =>
      coin ? `${short(fromUnits(units, coin.decimals), "up")} ${coin.symbol}` : amount(units, native),
    name,
    spell,
    keyName: (key: string) => keys.find((each) => same(each.public_key, key))?.name,
  };
}
