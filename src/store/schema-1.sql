-- Format 1. Released formats never change: add schema-2.sql instead. Times are epoch milliseconds.

CREATE TABLE state (
  -- The last journal whose renames were committed.
  journal INTEGER NOT NULL,
  -- The published index as this store last wrote or read it.
  index_stamp TEXT,
  -- Set until a new database has taken in the index.
  is_new INTEGER NOT NULL
) STRICT;
INSERT INTO state VALUES (0, NULL, 1);

-- One stored file or folder.
CREATE TABLE copies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  name_key TEXT NOT NULL,
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  -- For a folder only: the key of its members, and their number.
  tree TEXT,
  file_count INTEGER,
  -- Size and times when the content last matched sha256. NULL until a taken-in entry is hashed.
  stamp TEXT,
  edited INTEGER NOT NULL DEFAULT 0,
  -- 0 means never swept.
  used_at INTEGER NOT NULL,
  -- Due but held, so sweeps skip it until it is next used.
  parked INTEGER NOT NULL DEFAULT 0,
  -- Uploaded, but not yet sent or kept by closing a card, so a cancel may still erase it.
  provisional INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX copies_by_content ON copies (sha256, tree IS NULL) WHERE edited = 0;
CREATE INDEX copies_by_name ON copies (name_key);
CREATE INDEX copies_by_size ON copies (size);
CREATE INDEX copies_by_tree ON copies (tree) WHERE tree IS NOT NULL;
CREATE INDEX copies_by_use ON copies (used_at) WHERE parked = 0;

-- A file inside a stored folder, or inside one that is still arriving.
CREATE TABLE members (
  tree TEXT NOT NULL,
  path TEXT NOT NULL,
  stored TEXT NOT NULL,
  stored_key TEXT NOT NULL,
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  stamp TEXT NOT NULL,
  PRIMARY KEY (tree, path)
) STRICT;
CREATE INDEX members_by_stored ON members (tree, stored_key);
CREATE INDEX members_by_content ON members (size, sha256);

-- Names that a model has seen. They outlive their files.
CREATE TABLE promised_names (name_key TEXT PRIMARY KEY, sha256 TEXT NOT NULL) STRICT, WITHOUT ROWID;
-- The last number given to each name, so that the next costs no search.
CREATE TABLE name_numbers (name_key TEXT PRIMARY KEY, number INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  messaged INTEGER NOT NULL DEFAULT 0,
  archived INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Listed in rowid order.
CREATE TABLE cards (
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL,
  copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
  name TEXT NOT NULL,
  -- JSON: what a folder's upload left out.
  left_out TEXT,
  UNIQUE (copy, session, name)
) STRICT;
CREATE INDEX cards_by_session ON cards (session);

-- A message that was sent and is not delivered yet, and the cards that were open then.
CREATE TABLE messages (id TEXT PRIMARY KEY, session TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE holds (
  message TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
  copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
  name TEXT NOT NULL
) STRICT;
CREATE INDEX holds_by_message ON holds (message);
CREATE INDEX holds_by_copy ON holds (copy);

-- A resumable file or folder, staged at .dfu-tmp-<id>. A finished one stays, for a client that missed the answer.
CREATE TABLE uploads (
  id TEXT PRIMARY KEY,
  session TEXT NOT NULL,
  name TEXT NOT NULL,
  is_folder INTEGER NOT NULL,
  -- The folder upload that this file belongs to.
  parent TEXT,
  length INTEGER,
  -- Bytes synced to disk, and the SHA-256 state after them.
  received INTEGER NOT NULL DEFAULT 0,
  hash_state BLOB,
  -- The tus header, kept verbatim.
  metadata TEXT,
  finished INTEGER NOT NULL DEFAULT 0,
  card TEXT,
  dedup INTEGER,
  touched_at INTEGER NOT NULL
) STRICT;
CREATE INDEX uploads_by_session ON uploads (session);
CREATE INDEX uploads_by_parent ON uploads (parent) WHERE parent IS NOT NULL;
CREATE INDEX uploads_by_touch ON uploads (touched_at);
