"""Text as search sees it: passages, terms and dates. No I/O."""
