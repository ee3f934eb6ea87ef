import { type Database, SQLiteError } from "bun:sqlite";
import { existsSync } from "node:fs";
import { stateDir } from "../util/paths.ts";
import { ledgerFault, migrate, openDatabase } from "./open.ts";
import { CORE, type SchemaPart } from "./schema.ts";

type Value = string | number | null;
export type Fields<Row> = { [Column in keyof Row]?: Row[Column] & Value };

/** The user's one store. Reading a ledger that does not exist finds nothing and creates nothing. */
export class Ledger {
  private opened: Database | undefined;
  private readonly parts: SchemaPart[] = [CORE];

  constructor(
    readonly path: string = stateDir("ledger.db"),
    /** For a command that only looks on. `run` stores nothing, so an update changes only the row in memory. */
    readonly isReadOnly = false,
  ) {}

  /** The same ledger, with this part's tables in it. */
  use(part: SchemaPart): this {
    if (this.parts.includes(part)) return this;
    if (this.opened) this.withDatabase((db) => migrate(db, [part], this.path));
    this.parts.push(part);
    return this;
  }

  /** Turns SQLite's errors into faults with a remedy. Damage or a full disk can show at any statement. */
  private withDatabase<T>(job: (db: Database) => T): T {
    this.opened ??= openDatabase(this.path, this.parts);
    try {
      return job(this.opened);
    } catch (error) {
      throw error instanceof SQLiteError ? ledgerFault(this.path, error) : error;
    }
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    if (!this.opened && !existsSync(this.path)) return [];
    return this.withDatabase((db) => db.query<Row, Value[]>(sql).all(...values));
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: Value[]): number {
    return this.isReadOnly ? 0 : this.withDatabase((db) => db.query(sql).run(...values).changes);
  }

  insert<Row>(table: string, fields: Fields<Row>): Row {
    const [columns, values] = split(fields);
    const sql = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()}) RETURNING *`;
    return this.withDatabase((db) => db.query(sql).all(...values)[0] as Row);
  }

  /** Stores the fields that differ, and changes `row` to match. */
  update<Row extends { id: number }>(table: string, row: Row, fields: Fields<Row>): void {
    const changed = Object.entries(fields).filter(([column, value]) => row[column as keyof Row] !== value);
    const [columns, values] = split(Object.fromEntries(changed));
    if (columns.length === 0) return;
    this.run(
      `UPDATE ${table} SET ${columns.map((column) => `${column} = ?`).join()} WHERE id = ?`,
      ...values,
      row.id,
    );
    Object.assign(row, Object.fromEntries(columns.map((column, at) => [column, values[at]])));
  }

  /**
   * For a change of state. Stores the fields only if the stored row still matches `expected`, and gives whether
   * it did. Either way `row` ends up as it is stored, since another command may have changed it.
   */
  updateIf<Row extends { id: number }>(
    table: string,
    row: Row,
    expected: Fields<Row>,
    fields: Fields<Row>,
  ): boolean {
    return this.transaction(() => {
      Object.assign(row, this.get(`SELECT * FROM ${table} WHERE id = ?`, row.id));
      const matches = Object.entries(expected).every(([column, value]) => row[column as keyof Row] === value);
      if (matches) this.update(table, row, fields);
      return matches;
    });
  }

  /** `job` is synchronous, so that no transaction can span a call to Herdr. */
  transaction<T>(job: () => T): T {
    return this.withDatabase((db) => db.transaction(job).immediate());
  }
}

function split(fields: object): [string[], Value[]] {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return [entries.map(([column]) => column), entries.map(([, value]) => value)];
}
