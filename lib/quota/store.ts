import type { Ledger } from "../ledger/ledger.ts";
import type { SchemaPart } from "../ledger/schema.ts";
import { newestReadings, type Reading } from "./reading.ts";

export const QUOTA: SchemaPart = {
  name: "quota",
  minVersion: 1,
  migrations: [
    `CREATE TABLE quota_accounts (account TEXT PRIMARY KEY, readings TEXT NOT NULL);
    CREATE TABLE quota_workers (
      id INTEGER PRIMARY KEY REFERENCES workers, folder TEXT NOT NULL, account TEXT NOT NULL, model TEXT
    );
    CREATE TABLE quota_banners (
      worker_id INTEGER PRIMARY KEY REFERENCES workers, account TEXT NOT NULL, sighting TEXT NOT NULL,
      reading TEXT NOT NULL, holds_until INTEGER NOT NULL
    );
    CREATE INDEX quota_banners_holding ON quota_banners (account, holds_until);`,
    "CREATE TABLE quota_unreadable (account TEXT PRIMARY KEY, at INTEGER NOT NULL);",
  ],
};

export function storedReadings(ledger: Ledger, account: string): Reading[] {
  const sql = "SELECT readings FROM quota_accounts WHERE account = ?";
  return JSON.parse(ledger.use(QUOTA).get<{ readings: string }>(sql, account)?.readings ?? "[]");
}

/** Keeps the newest reading of each of the account's windows. */
export function storeReadings(ledger: Ledger, account: string, readings: Reading[]): void {
  if (readings.length === 0) return;
  ledger.use(QUOTA).transaction(() => {
    const merged = newestReadings([...storedReadings(ledger, account), ...readings]);
    ledger.run("INSERT OR REPLACE INTO quota_accounts VALUES (?, ?)", account, JSON.stringify(merged));
  });
}

/** Records that an account's usage screen gave no figures that could be read, or, with null, that it now has. */
export function storeUnreadable(ledger: Ledger, account: string, at: number | null): void {
  if (at === null) ledger.use(QUOTA).run("DELETE FROM quota_unreadable WHERE account = ?", account);
  else ledger.use(QUOTA).run("INSERT OR REPLACE INTO quota_unreadable VALUES (?, ?)", account, at);
}

export function wasUnreadableSince(ledger: Ledger, account: string, since: number): boolean {
  const sql = "SELECT 1 FROM quota_unreadable WHERE account = ? AND at > ?";
  return Boolean(ledger.use(QUOTA).get(sql, account, since));
}
