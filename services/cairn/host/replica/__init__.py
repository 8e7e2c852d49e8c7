"""The `replica` container: restore an empty volume, then keep every database replicated with Litestream."""
