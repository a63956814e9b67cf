-- Format 2. No release has it yet, so changes to the tables are added here.

-- Those of `dropped` that the collector turned away, to keep the store under MAX_STORE_SIZE.
ALTER TABLE captures ADD COLUMN over_cap INTEGER NOT NULL DEFAULT 0 CHECK (over_cap >= 0);

-- Whether a secret was replaced in some cells of the column. Format 1 did not record that.
ALTER TABLE fields ADD COLUMN redacted INTEGER NOT NULL DEFAULT 0;
