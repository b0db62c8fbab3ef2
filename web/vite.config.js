import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { defineConfig } from "vite";

const shipped = (path) => readFileSync(new URL(`../src/valetkey/chains/${path}`, import.meta.url), "utf8");

/** The decoder takes chain ids, tokens and protocols' addresses from the build, and never from the server's answers. */
function networks() {
  const all = parse(shipped("data/networks.toml"), { integersAsBigInt: "asNeeded" });
  return Object.entries(all).map(([name, { family, chain_id, tokens, protocols }]) => {
    return { name, family, chainId: String(chain_id), tokens, protocols: protocols ?? {} };
  });
}

function accountFunctions() {
  const { abi } = JSON.parse(shipped("evm/artifacts/ValetAccount.json"));
  return abi.filter((item) => item.type === "function" && item.stateMutability !== "view");
}

/** Tells the service worker which files to keep. With them its text changes, which makes a browser update it. */
const serviceWorker = {
  name: "service-worker",
  generateBundle(_, bundle) {
    const files = ["./", "icon.svg", ...Object.keys(bundle).filter((name) => name.startsWith("assets/"))];
    const worker = readFileSync(new URL("src/worker.js", import.meta.url), "utf8");
    this.emitFile({
      type: "asset",
      fileName: "worker.js",
      source: `const FILES = ${JSON.stringify(files)};\n${worker}`,
    });
  },
};

export default defineConfig({
  base: "/app/",
  define: { NETWORKS: JSON.stringify(networks()), ACCOUNT_FUNCTIONS: JSON.stringify(accountFunctions()) },
  plugins: [serviceWorker],
  build: {
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: "licenses.txt" },
  },
  logLevel: "warn",
});
