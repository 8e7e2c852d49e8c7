"""Every bound that a client can meet. docs/contract.md lists them."""

KIB = 1024
MIB = 1024 * KIB

BODY_BYTES_MAX = 8 * MIB
FACT_TEXT_BYTES_MAX = 16 * KIB
NOTE_BYTES_MAX = 2 * MIB
NAME_CHARS_MAX = 512
QUERY_CHARS_MAX = 8000
JSON_DEPTH_MAX = 32
# Parsed, a value takes up to a hundred times the room of its text.
JSON_VALUES_MAX = 250_000
HEAD_BYTES_MAX = 64 * KIB
# Normalising accents that follow one another takes the square of their number.
MARKS_IN_A_ROW_MAX = 200

# A batch occupies the only writer, so this caps everyone else's wait.
BATCH_REQUESTS_MAX = 500
# Every recall of a fact visits its premises and returns its evidence.
PREMISES_MAX = 500
EVIDENCE_MAX = 100
TAGS_MAX = 100
FILTER_IDS_MAX = 500
METADATA_MAX = 100
OKF_VERIFICATIONS_MAX = 5
OKF_SOURCES_MAX = 10
# In one `ingest`, beside as many notes as a batch has requests.
INGEST_CURSORS_MAX = 5000
ALIASES_MAX = 100
SCHEMA_PARTS_MAX = 200
HOPS_MAX = 3
NOTE_RELATIONS_MAX = 100
# What one write may derive, and move. It holds the writer meanwhile.
DERIVED_MAX = 1000
MERGED_MAX = 5000
SWEEP_ITEMS_MAX = 200
# Each disputant names every other.
DISPUTES_MAX = 100
VERDICTS_MAX = 10_000
STALE_AFTER_SECONDS_MAX = 1000 * 366 * 86_400

PAGE_ITEMS_DEFAULT = 500
PAGE_ITEMS_MAX = 5000
HITS_DEFAULT = 10
HITS_MAX = 200
RECENT_DEFAULT = 20
LESSONS_DEFAULT = 5
PROPOSALS_DEFAULT = 50
NEIGHBOURS_DEFAULT = 25
# Over all pages, since each walks from the start.
NEIGHBOURS_MAX = 5000
CURSORS_A_PAGE = 50_000
PAGE_BYTES_MAX = 4 * MIB
# Some MCP clients cut a result at 20 KB.
MCP_PAGE_BYTES = 16_000
# One message on stdio: the largest body, with room for escapes.
MCP_LINE_BYTES_MAX = 2 * BODY_BYTES_MAX
# On stdio. Further calls wait their turn, and past that they are refused.
MCP_CALLS_AT_ONCE, MCP_CALLS_WAITING = 16, 240
# Lists that summarise and have no cursor: the ids in `undone`, the amendments of one history entry.
SUMMARY_ITEMS_MAX = 200

# The different agent sessions whose use earns a note each tier.
SEMANTIC_SESSIONS, PROCEDURAL_SESSIONS = 3, 10
TIDY_DAYS_DEFAULT, TIDY_DAYS_MAX = 90, 36_500
# What one page of `tidy` looks at, so it may be empty and still have a cursor.
TIDY_EXAMINED_MAX = 2000

BRIEF_TOKENS_DEFAULT, BRIEF_TOKENS_MAX = 1500, 20_000
ALREADY_READ_MAX = 500

CANVAS_PODS_MAX = 10_000

# A push occupies the only writer, as a batch does.
PUSH_ITEMS_MAX = 200
PUSH_OFFER_MAX = 5000

# The surveys.
BELIEFS_DEFAULT, BELIEFS_MAX = 50, 500
INBOX_ITEMS_DEFAULT, INBOX_ITEMS_MAX = 50, 500
SESSIONS_DEFAULT, SESSIONS_MAX = 30, 500
LINEAGE_ITEMS_DEFAULT, LINEAGE_ITEMS_MAX = 30, 100
OVERVIEW_DAYS_MAX = 36_500

# Each holds a few files open in every process.
WORKSPACES_MAX = 50

# Past either, the writer answers `unavailable` at once.
QUEUE_WRITES_MAX = 2048
QUEUE_BYTES_MAX = 64 * MIB
# One message to the writer or the indexer.
FRAME_BYTES_MAX = QUEUE_BYTES_MAX
# The first write of a group waits for the last.
GROUP_WRITES_MAX = 256
# What a reader may hold about who was shown what, while the writer is away.
SHOWN_PENDING_MAX = 50_000

# What a command holds at once: a line of an export or another server's memory file, and a client's settings.
IMPORT_BYTES_MAX = 64 * MIB
SETTINGS_BYTES_MAX = 128 * MIB

assert QUEUE_BYTES_MAX > BODY_BYTES_MAX > NOTE_BYTES_MAX > FACT_TEXT_BYTES_MAX
assert PAGE_ITEMS_MAX >= PAGE_ITEMS_DEFAULT
