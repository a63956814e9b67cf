-- Format 2. No release has it yet, so changes to the tables are added here.

-- Those of `dropped` that the collector turned away, to keep the store under MAX_STORE_SIZE.
ALTER TABLE captures ADD COLUMN over_cap INTEGER NOT NULL DEFAULT 0 CHECK (over_cap >= 0);
