import {
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { at, sum } from "../../base/lists.ts";
import { classNamesOf } from "../class-names.ts";
import { requireWithin } from "../limits.ts";
import type { Table, TableFile } from "../table.ts";
import { damaged } from "./damaged.ts";
import { EXACT_PARSERS, takeOverConversion } from "./parquet-values.ts";

export async function readParquet({ path, name }: TableFile): Promise<Table> {
  const refuse = (cause: unknown) => Promise.reject(damaged(name, "Parquet", cause));
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch(refuse);
  requireWithin(name, "rows", Number(metadata.num_rows));
  const fields = parquetSchema(metadata).children.map(({ element }) => element);
  const converters = fields.map(takeOverConversion);
  const columns = fields.map((field) => field.name);
  const features = featuresOf(metadata);
  let unpacked = 0;

  async function cells(column: number): Promise<unknown[]> {
    const key = at(columns, column);
    unpacked += unpackedBytes(metadata, key);
    requireWithin(`What ${name} unpacks to`, "bytes", unpacked);
    const values = new Array<unknown>(Number(metadata.num_rows));
    await parquetRead({
      ...{ file, metadata, compressors, columns: [key], parsers: EXACT_PARSERS, utf8: false },
      onChunk({ columnData, rowStart }) {
        for (let index = 0; index < columnData.length; index++) values[rowStart + index] = columnData[index];
      },
    }).catch(refuse);
    const convert = converters[column];
    return convert
      ? values.map((value) => (value === null || value === undefined ? value : convert(value)))
      : values;
  }

  return {
    name,
    columns,
    cells,
    place: (record) => `record ${record + 1}`,
    classNames: (column) => classNamesOf(features?.[column]),
  };
}

function unpackedBytes({ row_groups }: FileMetaData, column: string): number {
  const chunks = row_groups.flatMap(({ columns }) => columns.flatMap(({ meta_data }) => meta_data ?? []));
  const own = chunks.filter(({ path_in_schema }) => path_in_schema[0] === column);
  // A run of equal values packs into a few bytes, but each takes 8 in memory.
  return sum(
    own.map((chunk) => Math.max(Number(chunk.total_uncompressed_size), 8 * Number(chunk.num_values))),
  );
}

/** The `datasets` library describes its columns here. */
function featuresOf({ key_value_metadata }: FileMetaData): Record<string, unknown> | undefined {
  const stored = key_value_metadata?.find(({ key }) => key === "huggingface")?.value;
  return stored ? JSON.parse(stored)?.info?.features : undefined;
}
