import pg from "pg";
import { InputError } from "../../model/errors.js";
import { type Backend, keyPrefix, safeguard } from "./store.js";

const NO_SUCH_DATABASE = "3D000";

/** Pulumi's layout: one row an object, its bytes in base64 inside JSON. */
export function openPostgres(url: URL): Backend {
  // Pulumi puts the name into SQL without quotes, so only a plain one means the same to both of us.
  const table = url.searchParams.get("table") || "pulumi_state";
  if (!/^[a-z_]\w*$/i.test(table)) {
    const message = `${JSON.stringify(table)} is not a plain table name.`;
    throw new InputError([{ message, remedy: "Use letters, digits and underscores in ?table=." }]);
  }
  // Pulumi takes the URL's path for a prefix here too, so each key starts with the database's name.
  const base = keyPrefix(url);
  const pool = connect(url);
  const rows = async (sql: string, ...values: string[]) => (await pool.query(sql, values)).rows;
  const run = async (sql: string, ...values: string[]) => void (await rows(sql, ...values));

  async function exists(): Promise<boolean | "no database"> {
    try {
      return (await rows("SELECT to_regclass($1) IS NOT NULL AS found", table))[0].found;
    } catch (error) {
      if ((error as pg.DatabaseError).code === NO_SUCH_DATABASE) return "no database";
      throw error;
    }
  }

  return {
    container: `table ${table}`,
    shared: url.searchParams.has("prefix"),
    async get(key) {
      const [row] = await rows(`SELECT data FROM ${table} WHERE key = $1`, base + key);
      return row && Buffer.from(row.data.data, "base64");
    },
    put: (key, data) =>
      run(
        `INSERT INTO ${table} (key, data) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET data = $2, updated_at = now()`,
        base + key,
        JSON.stringify({ data: Buffer.from(data).toString("base64") }),
      ),
    list: async (prefix) =>
      (await rows(`SELECT key FROM ${table} WHERE starts_with(key, $1)`, base + prefix))
        .map((row) => row.key.slice(base.length))
        .sort(),
    delete: (key) => run(`DELETE FROM ${table} WHERE key = $1`, base + key),
    close: () => pool.end(),
    exists: async () => (await exists()) === true,
    isEmpty: async () => (await rows(`SELECT 1 FROM ${table} LIMIT 1`)).length === 0,
    async create() {
      if ((await exists()) === "no database") await createDatabase(url);
      await run(
        `CREATE TABLE ${table} (key text PRIMARY KEY, data json NOT NULL, updated_at timestamptz NOT NULL DEFAULT now())`,
      );
      // A newer Pulumi makes its index only together with the table.
      await run(`CREATE INDEX ${table}_key_prefix_idx ON ${table} (key text_pattern_ops)`);
    },
    harden: () => run(`REVOKE ALL ON ${table} FROM PUBLIC`),
    async safeguards() {
      const [{ open }] = await rows(
        "SELECT has_table_privilege('public', $1, 'SELECT, INSERT, UPDATE, DELETE') AS open",
        table,
      );
      const [session] = await rows("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
      return {
        private: safeguard(!open, `every role can use it: REVOKE ALL ON ${table} FROM PUBLIC`),
        versioned: { state: "n/a", note: "Pulumi keeps earlier checkpoints in .pulumi/history" },
        encrypted: {
          state: "n/a",
          note: `up to the server's disk; the connection ${session?.ssl ? "has" : "has no"} TLS`,
        },
      };
    },
    purge: (prefix) => run(`DELETE FROM ${table} WHERE starts_with(key, $1)`, base + prefix),
    remove: () => run(`DROP TABLE ${table}`),
  };
}

function connect(url: URL, database?: string): pg.Pool {
  const target = new URL(url);
  if (database) target.pathname = database;
  for (const name of ["table", "prefix"]) target.searchParams.delete(name);
  // Pulumi's driver requires TLS by default and gives sslmode libpq's meaning. `pg` must be told to do both.
  target.searchParams.set("sslmode", url.searchParams.get("sslmode") || process.env.PGSSLMODE || "require");
  target.searchParams.set("uselibpqcompat", "true");
  const pool = new pg.Pool({
    connectionString: target.href,
    max: 1,
    connectionTimeoutMillis: 10_000,
    query_timeout: 60_000,
  });
  // The pool replaces an idle connection that breaks. With no listener, that error would end the process.
  return pool.on("error", () => {});
}

async function createDatabase(url: URL): Promise<void> {
  const name = decodeURIComponent(url.pathname.slice(1));
  if (!name)
    throw new InputError([{ message: "The URL names no database.", remedy: "End its path with /NAME." }]);
  const pool = connect(url, "postgres");
  try {
    await pool.query(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
    await pool.query(`REVOKE ALL ON DATABASE ${pg.escapeIdentifier(name)} FROM PUBLIC`);
  } finally {
    await pool.end();
  }
}
