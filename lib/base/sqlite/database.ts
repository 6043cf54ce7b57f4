export type SqlValue = string | number | bigint | Uint8Array | null;

/** The little of SQLite that lattices needs, the same under Bun and Deno. Integers are read as bigints. */
export interface Database {
  exec(sql: string): void;
  all<Row>(sql: string, ...values: SqlValue[]): Row[];
  close(): void;
}
