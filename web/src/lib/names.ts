const SPECIAL: Record<string, string> = {
  local: "Local EVM",
  weth: "WETH",
  url: "URL",
  urls: "URLs",
  model_url: "Model URL",
  model_api_key: "Model API key",
};

/** A network's or a protocol's name, like "Base Sepolia". */
export function title(name: string): string {
  return Object.hasOwn(SPECIAL, name)
    ? SPECIAL[name]!
    : name.replace(/(^|-)(.)/g, (_, dash: string, first: string) => (dash && " ") + first.toUpperCase());
}

/** A field's or a step's name, like "Chain read". */
export const phrase = (name: string) => title(name).replaceAll("_", " ");
