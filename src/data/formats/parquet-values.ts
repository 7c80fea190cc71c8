import type { ParquetParsers, SchemaElement } from "hyparquet";
import { parse as parseLossless } from "lossless-json";
import { range } from "../../base/lists.ts";
import { momentText } from "../cell-text.ts";

const SECONDS_IN_A_DAY = 86_400n;
const FRACTION_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const FLOAT_DIGITS = range(9).map((index) => index + 1);

/** The library's own parsers cut moments to milliseconds and round the numbers in JSON. */
export const EXACT_PARSERS: Partial<ParquetParsers> = {
  dateFromDays: (days) => momentText(BigInt(days) * SECONDS_IN_A_DAY, 0),
  timestampFromMilliseconds: (ticks) => momentText(ticks, FRACTION_DIGITS.MILLIS),
  timestampFromMicroseconds: (ticks) => momentText(ticks, FRACTION_DIGITS.MICROS),
  timestampFromNanoseconds: (ticks) => momentText(ticks, FRACTION_DIGITS.NANOS),
  jsonFromBytes: (bytes) => bytes && parseLossless(new TextDecoder().decode(bytes)),
};

/** Gives a converter for a column that the library would misspell, and stops the library from converting it. */
export function takeOverConversion(field: SchemaElement): ((value: unknown) => unknown) | undefined {
  const { type, logical_type, converted_type, scale = 0 } = field;
  if (converted_type === "DECIMAL") {
    field.converted_type = undefined;
    return (value) => decimalText(value as Uint8Array | number | bigint, scale);
  }
  if (logical_type?.type === "TIME") {
    const digits = FRACTION_DIGITS[logical_type.unit];
    return (value) => momentText(BigInt(value as number | bigint), digits).split(" ")[1] ?? "00:00:00";
  }
  return type === "FLOAT" ? (value) => shortestFloat(value as number) : undefined;
}

function decimalText(stored: Uint8Array | number | bigint, scale: number): string {
  const units =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${Buffer.from(stored).toString("hex")}`))
      : BigInt(stored);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const unsigned = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return units < 0n ? `-${unsigned}` : unsigned;
}

/** Widened from 32 bits, 0.1 would be 0.10000000149011612. */
function shortestFloat(value: number): number {
  const digits = FLOAT_DIGITS.find((count) => Math.fround(Number(value.toPrecision(count))) === value);
  return Number(value.toPrecision(digits));
}
