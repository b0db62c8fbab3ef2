// Makes npm's build of the Solidity compiler answer the two requests that forge sends to a native one.
const { readFileSync } = require("node:fs");
const solc = require(process.env.SOLJSON);

if (process.argv.includes("--version")) {
  console.log(`Version: ${solc.cwrap("solidity_version", "string", [])()}`);
} else {
  const compile = solc.cwrap("solidity_compile", "string", ["string", "number", "number"]);
  console.log(compile(readFileSync(0, "utf8"), 0, 0));
}
