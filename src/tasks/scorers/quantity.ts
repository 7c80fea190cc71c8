// Numbers as people write them, held as exact ratios, since a double cannot tell large integers apart.

export interface Quantity {
  numerator: bigint;
  /** Above zero. */
  denominator: bigint;
  /** The ratio is the figure before the sign: 50 for 50%. */
  isPercent: boolean;
}

export interface Numeral {
  text: string;
  start: number;
  end: number;
  parts: Partial<Record<string, string>>;
}

const POWERS: Record<string, number> = { k: 3, thousand: 3, million: 6, billion: 9, trillion: 12 };
const DIGITS = String.raw`\d{1,3}(?:[ '’]\d{3}(?![\d/]))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\.)\.\d+`;
const NUMERAL = new RegExp(
  [
    // A digit that ends a name or a unit is no number: CO2, m^2.
    String.raw`(?:(?<![a-z\d^]|\^[{(-]|\^[{(]-)|(?<=\dx))`,
    String.raw`(?<minus>(?<![)%-])-(?:\p{Sc} ?)?|(?<!\d )(?:minus|negative) \p{Sc}?)?`,
    String.raw`(?:(?<whole>\d+) (?=\d+/\d))?(?<digits>${DIGITS})(?: ?/ ?(?<divisor>${DIGITS}))?`,
    String.raw`(?:e(?<exponent>[+-]?\d+)| ?[x×*·] ?10 ?\^ ?[{(]?(?<power>[+-]?\d+)[})]?)?`,
    String.raw`(?:(?<scale>k| (?:thousand|million|billion|trillion))\b)?`,
    String.raw`(?<percent> ?%| per ?cent\b)?`,
  ].join(""),
  "giu",
);
const LONGEST_NUMERAL = 1000;
const LARGEST_EXPONENT = 1000;

/** Turns Unicode's and LaTeX's ways to write a number into those of a keyboard. */
export function plainFigures(text: string): string {
  if (!/[^ -~]|\\|\{/.test(text)) return text;
  return text
    .replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&")
    .replace(/(?<=\d)[¼-¾⅐-⅞]/g, " $&")
    .replace(/[^\0-~]/gu, (character) => character.normalize("NFKC"))
    .replace(/[−–‐]/g, "-")
    .replaceAll("⁄", "/")
    .replace(/\\[dt]?frac(?:\{(-?[\d.]+)\}|(\d))(?:\{([\d.]+)\}|(\d))/g, "\0$1$2/$3$4")
    .replace(/(?<=\d)\0/g, " ")
    .replace(/\0|\\!|\\(?=[$%])/g, "")
    .replace(/\\(?:times|cdot)\b/g, "×")
    .replace(/\\[, ]|\\text\{ ?/g, " ")
    .replaceAll("{,}", ",");
}

/** The numerals of a text that has been through `plainFigures`. */
export function numeralsIn(text: string): Numeral[] {
  return Array.from(text.matchAll(NUMERAL), ({ 0: found, index, groups = {} }) => ({
    text: found,
    start: index,
    end: index + found.length,
    parts: groups,
  }));
}

/** Undefined for what only looks like a number: `1,2,3`, `1/0`. */
export function quantityOf({ text, parts }: Numeral): Quantity | undefined {
  const { minus, whole = "0", digits = "", divisor = "1", exponent, power, scale = "", percent } = parts;
  if (text.length > LONGEST_NUMERAL) return undefined;
  const [top, bottom] = [decimalOf(digits), decimalOf(divisor)];
  const tens = Number(exponent ?? power ?? 0) + (POWERS[scale.trim().toLowerCase()] ?? 0);
  if (!top || !bottom || bottom.units === 0n || Math.abs(tens) > LARGEST_EXPONENT) return undefined;
  const denominator = bottom.units * tenTo(top.places);
  const numerator = BigInt(whole) * denominator + top.units * tenTo(bottom.places);
  return {
    numerator: (minus ? -numerator : numerator) * tenTo(tens),
    denominator: denominator * tenTo(-tens),
    isPercent: percent !== undefined,
  };
}

export function readQuantity(text: string): Quantity | undefined {
  const [numeral] = numeralsIn(text);
  return numeral && quantityOf(numeral);
}

function tenTo(power: number): bigint {
  return 10n ** BigInt(Math.max(0, power));
}

const POINT_FORM = /^(\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/;
const COMMA_FORM = /^(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/;

/** A comma groups thousands wherever it can, as in 1,234. In 1,5 and 1.234,5 it can only be a decimal mark. */
export function hasDecimalComma(digits: string): boolean {
  return digits.includes(",") && !POINT_FORM.test(digits);
}

function decimalOf(digits: string): { units: bigint; places: number } | undefined {
  const compact = digits.replace(/[ '’]/g, "");
  const [, integer, decimals = ""] = POINT_FORM.exec(compact) ?? COMMA_FORM.exec(compact) ?? [];
  if (integer === undefined) return undefined;
  return { units: BigInt(integer.replace(/[.,]/g, "") + decimals), places: decimals.length };
}

/** Spreadsheets and data frames save 0.3 as 0.30000000000000004, and a third with 15 digits. */
const FLOAT_NOISE = { partsOfGold: 10n ** 14n, partsOfOne: 10n ** 6n };

/**
 * Whether `given` is `gold`, give or take a tolerance, which is a share of `gold` if it is a percentage.
 * Where only one side has a percent sign, that may be a unit or a hundredth: 50% is both 50 and 0.5.
 */
export function sameQuantity(given: Quantity, gold: Quantity, tolerance?: Quantity): boolean {
  if (isNear(given, gold, tolerance)) return true;
  if (given.isPercent === gold.isPercent) return false;
  const inGoldsUnit = given.isPercent
    ? { ...given, denominator: given.denominator * 100n }
    : { ...given, numerator: given.numerator * 100n };
  return isNear(inGoldsUnit, gold, tolerance);
}

function isNear(given: Quantity, gold: Quantity, tolerance: Quantity | undefined): boolean {
  const size = (value: bigint) => (value < 0n ? -value : value);
  // These three are over the product of the denominators.
  const gap = size(given.numerator * gold.denominator - gold.numerator * given.denominator);
  const goldSize = size(gold.numerator * given.denominator);
  const one = given.denominator * gold.denominator;
  if (gap * FLOAT_NOISE.partsOfGold <= goldSize && gap * FLOAT_NOISE.partsOfOne <= one) return true;
  if (!tolerance) return false;
  return tolerance.isPercent
    ? gap * tolerance.denominator * 100n <= tolerance.numerator * goldSize
    : gap * tolerance.denominator <= tolerance.numerator * one;
}
