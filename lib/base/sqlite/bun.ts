import { Database as BunDatabase } from "bun:sqlite";
import type { Database, SqlValue } from "./database.ts";

export function openDatabase(path: string): Database {
  const database = new BunDatabase(path, { create: true, safeIntegers: true });
  return {
    exec: (sql) => void database.run(sql),
    all: <Row>(sql: string, ...values: SqlValue[]) => database.query<Row, SqlValue[]>(sql).all(...values),
    close: () => database.close(),
  };
}
