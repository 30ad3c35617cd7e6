-- The rooms of a store file, as `docs/store.md` describes them. A change here needs a new version and a migration.
-- Version 2 adds the tables of `knowledge/sqlite_index.py` and `store/sqlite_questions.py`.

CREATE TABLE rooms (
    room INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    key TEXT UNIQUE,         -- the platform's own id
    forgotten TEXT NOT NULL  -- JSON list of digests
);

CREATE TABLE people (  -- one row for each name that an interlocutor has spoken under
    person INTEGER PRIMARY KEY,
    room INTEGER NOT NULL REFERENCES rooms,
    speaker_id TEXT NOT NULL,
    speaker TEXT NOT NULL,
    UNIQUE (room, speaker_id, speaker)
);

CREATE TABLE utterances (
    utterance INTEGER PRIMARY KEY,  -- never changes, unlike the position
    room INTEGER NOT NULL REFERENCES rooms,
    position INTEGER NOT NULL,      -- consecutive in a room, and may be negative
    person INTEGER NOT NULL REFERENCES people,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    time TEXT,                      -- ISO 8601, with an offset only if absolute
    clock TEXT,
    line INTEGER,
    reply_to TEXT,
    link TEXT,
    confidence REAL,
    addressees TEXT NOT NULL,       -- JSON list of names
    addressee_confidence REAL,
    thread TEXT,
    root TEXT,
    bot INTEGER NOT NULL,
    edited INTEGER NOT NULL,
    action INTEGER NOT NULL,
    logged TEXT,                    -- JSON: the log's own links, where the columns above may differ
    correction TEXT,                -- JSON: what a user stated
    linked INTEGER NOT NULL,        -- whether the engine has been over it
    awaits TEXT                     -- the parent that the log states, while the room lacks it
);

CREATE UNIQUE INDEX utterances_by_id ON utterances (id, room);
CREATE INDEX utterances_by_position ON utterances (room, position);
CREATE INDEX utterances_by_person ON utterances (person, position);
CREATE INDEX utterances_by_reply_to ON utterances (room, reply_to) WHERE reply_to IS NOT NULL;
CREATE INDEX utterances_by_root ON utterances (room, root) WHERE root IS NOT NULL;
CREATE INDEX utterances_by_awaits ON utterances (room, awaits) WHERE awaits IS NOT NULL;
CREATE INDEX utterances_unlinked ON utterances (room, position) WHERE NOT linked;
