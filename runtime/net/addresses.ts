import { lookup } from "node:dns";
import { lookup as resolveHost } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";

const INTERNAL = new BlockList();
for (const range of "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 ::/127 fc00::/7 fe80::/10".split(
  " ",
)) {
  const [network = "", bits] = range.split("/");
  INTERNAL.addSubnet(network, Number(bits), isIP(network) === 6 ? "ipv6" : "ipv4");
}

export const INTERNAL_ADDRESS = "INTERNAL_ADDRESS";

/** Without the brackets of an IPv6 address. */
export const hostOf = (origin: string): string => new URL(origin).hostname.replace(/^\[|\]$/g, "");

export const portOf = (origin: string): number =>
  Number(new URL(origin).port || (origin.startsWith("https:") ? 443 : 80));

/** For a host as `hostOf` spells it. */
export const isLoopback = (host: string): boolean =>
  /(^|\.)localhost$|^127(\.\d+){3}$|^0\.0\.0\.0$|^::1?$|^::ffff:7f\w\w:\w+$/.test(host);

const isInternal = ({ address }: { address: string }): boolean =>
  isIP(address) !== 0 && INTERNAL.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");

/** The origin is written as an address of this machine or its private network. Those skip `lookupPublic`. */
export const isInternalLiteral = (origin: string): boolean => isInternal({ address: hostOf(origin) });

const addressesOf = (origin: string) => resolveHost(hostOf(origin), { all: true }).catch(() => []);

/** For a request that a proxy will connect, where `lookupPublic` has no say. */
export const resolvesInternally = async (origin: string): Promise<boolean> =>
  (await addressesOf(origin)).some(isInternal);

export async function isPublic(origin: string): Promise<boolean> {
  const addresses = await addressesOf(origin);
  return addresses.length === 0 || !addresses.every(isInternal);
}

/** Judges the very addresses that are connected to, so a name cannot change its answer in between. */
export const lookupPublic: LookupFunction = (hostname, options, callback) =>
  lookup(hostname, options, (error, found, family) => {
    if (error || !(typeof found === "string" ? [{ address: found }] : found).some(isInternal)) {
      callback(error, found, family);
    } else callback(Object.assign(new Error("an internal address"), { code: INTERNAL_ADDRESS }), []);
  });
