// The equivalence of Hendrycks et al. (2021). Its quirks are kept, since published scores depend on them.

/** In this order, each over the whole text. */
const RESPELLINGS = [
  ["\n", ""],
  ["\\!", ""],
  ["\\\\", "\\"],
  ["tfrac", "frac"],
  ["dfrac", "frac"],
  ["\\left", ""],
  ["\\right", ""],
  ["^{\\circ}", ""],
  ["^\\circ", ""],
  ["\\$", ""],
] as const;
const UNIT = "\\text{ ";
const INTEGER_RATIO = /^(0|-?[1-9]\d*)\/(0|-?[1-9]\d*)$/;

/** The two texts that are compared: the normal forms or, if either has none, both as they were written. */
export function comparedForms(a: string, b: string): [string, string] {
  const [first, second] = [normalForm(a), normalForm(b)];
  return first === undefined || second === undefined ? [a, b] : [first, second];
}

export function areEquivalent(a: string, b: string): boolean {
  const [first, second] = comparedForms(a, b);
  return first === second;
}

/** Undefined where the published code raises an error. */
function normalForm(answer: string): string | undefined {
  const respelled = RESPELLINGS.reduce<string>((text, [old, now]) => text.replaceAll(old, now), answer);
  const [quantity = "", ...units] = respelled.split(UNIT);
  if (units.length > 1) return undefined;
  const value = quantity
    .replaceAll("\\%", "")
    .replace(/(?<=^|[ {])\./g, "0.")
    .replace(/^[^=]{0,2}=(?!.*=)/su, "");
  const rooted = withBracedRoots(value);
  const form = rooted && withBracedFractions(rooted.replaceAll(" ", ""));
  return form === "0.5" ? "\\frac{1}{2}" : form?.replace(INTEGER_RATIO, "\\frac{$1}{$2}");
}

function withBracedRoots(text: string): string | undefined {
  const [head, ...radicands] = text.split("\\sqrt");
  if (radicands.includes("")) return undefined;
  return [head, ...radicands.map((radicand) => radicand.replace(/^[^{]/u, "{$&}"))].join("\\sqrt");
}

function withBracedFractions(text: string): string | undefined {
  const [head, ...fractions] = text.split("\\frac");
  const stub = fractions.find((fraction) => /^[^{]?$/u.test(fraction));
  if (stub !== undefined) return stub === "" ? undefined : text;
  const braced = (fraction: string) =>
    fraction.replace(/^([^{])([^{])?/u, (_, top, bottom) => (bottom ? `{${top}}{${bottom}}` : `{${top}}`));
  return [head, ...fractions.map(braced)].join("\\frac");
}
