"""The files of a store: connections, migrations, the log and receipts."""
