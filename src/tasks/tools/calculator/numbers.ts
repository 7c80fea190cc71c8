// Python's two kinds of number: a bigint is an exact integer, and a number is a float.

export type Value = bigint | number;

/** What is wrong with an expression, in words for the agent. */
export class Miscalculation extends Error {}

/** Python prints no longer integer. */
const MOST_DIGITS = 4300;
const INTEGER_LIMIT = 10n ** BigInt(MOST_DIGITS);
/** Every midpoint between two floats has fewer decimals. */
const EXACT_DECIMALS = 1100;
const MOST_EXACT_EXPONENT = 400;

const tooLarge = () => new Miscalculation("the number is too large");

export function checked<Kind extends Value>(value: Kind): Kind {
  if (Number.isNaN(value)) throw new Miscalculation("the result is not a real number");
  const fits = typeof value === "bigint" ? absolute(value) < INTEGER_LIMIT : Number.isFinite(value);
  if (fits) return value;
  throw tooLarge();
}

export function float(value: Value): number {
  return checked(Number(value));
}

function absolute(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

type Operator = (a: Value, b: Value) => Value;

function operator(
  onIntegers: (a: bigint, b: bigint) => Value,
  onFloats: (a: number, b: number) => number,
): Operator {
  return (a, b) =>
    checked(typeof a === "bigint" && typeof b === "bigint" ? onIntegers(a, b) : onFloats(float(a), float(b)));
}

function dividing(operate: Operator): Operator {
  return (a, b) => {
    if (Number(b) === 0) throw new Miscalculation("division by zero");
    return operate(a, b);
  };
}

export const OPERATORS = {
  "+": operator(
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  "-": operator(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  "*": operator(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  "/": dividing(operator(nearestFloat, (a, b) => a / b)),
  "//": dividing(operator((a, b) => (a - integerModulo(a, b)) / b, flooredQuotient)),
  "%": dividing(operator(integerModulo, floatModulo)),
  "**": operator(integerPower, floatPower),
};

/** The quotient, rounded once. Turning each side into a float first would round three times. */
function nearestFloat(a: bigint, b: bigint): number {
  const scaled = absolute(a) * 10n ** BigInt(EXACT_DECIMALS);
  const remainderDigit = scaled % b === 0n ? 0 : 1;
  return Number(
    `${a < 0n === b < 0n ? "" : "-"}${scaled / absolute(b)}${remainderDigit}e-${EXACT_DECIMALS + 1}`,
  );
}

function integerModulo(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

/** It takes the divisor's sign, even when it is zero. */
function floatModulo(a: number, b: number): number {
  const remainder = a % b;
  if (remainder === 0) return 0 * b;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

/** `Math.floor(a / b)` will not do: 1 / 0.1 rounds up to 10, though only nine tenths fit. */
function flooredQuotient(a: number, b: number): number {
  const remainder = a % b;
  const quotient = (a - remainder) / b - (remainder !== 0 && remainder < 0 !== b < 0 ? 1 : 0);
  if (quotient === 0) return 0 * Math.sign(a / b);
  const whole = Math.floor(quotient);
  return quotient - whole > 0.5 ? whole + 1 : whole;
}

function integerPower(base: bigint, exponent: bigint): Value {
  if (exponent < 0n) return floatPower(float(base), float(exponent));
  if (absolute(base) <= 1n) return exponent === 0n ? 1n : base ** (2n - (exponent % 2n));
  // Sized up first, since 9**9**9 would take minutes to find too large.
  if ((absolute(base).toString(2).length - 1) * Number(exponent) > MOST_DIGITS * Math.log2(10))
    throw tooLarge();
  return base ** exponent;
}

export function floatPower(base: number, exponent: number): number {
  if (base === 0 && exponent < 0) throw new Miscalculation("division by zero");
  const rough = checked(base ** exponent);
  if (rough === 0 || !Number.isInteger(exponent) || Math.abs(exponent) > MOST_EXACT_EXPONENT) return rough;
  // JavaScript's own power is often a digit off, as in 10 ** -5, so whole powers are worked out as ratios.
  let [numerator, denominator] = [base, 1n];
  while (!Number.isInteger(numerator)) [numerator, denominator] = [numerator * 2, denominator * 2n];
  const times = BigInt(Math.abs(exponent));
  const [top, bottom] = [BigInt(numerator) ** times, denominator ** times];
  return exponent < 0 ? nearestFloat(bottom, top) : nearestFloat(top, bottom);
}

/** As Python prints it: `2.0`, `1e-05`, `1e+16`. */
export function printed(value: Value): string {
  if (typeof value === "bigint") return String(value);
  if (Object.is(value, -0)) return "-0.0";
  if (value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16))
    return value.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
