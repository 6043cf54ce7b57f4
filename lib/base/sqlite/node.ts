import { DatabaseSync } from "node:sqlite";
import type { Database, SqlValue } from "./database.ts";

export function openDatabase(path: string): Database {
  const database = new DatabaseSync(path);
  return {
    exec: (sql) => database.exec(sql),
    all<Row>(sql: string, ...values: SqlValue[]): Row[] {
      const statement = database.prepare(sql);
      statement.setReadBigInts(true);
      return statement.all(...values) as Row[];
    },
    close: () => database.close(),
  };
}
