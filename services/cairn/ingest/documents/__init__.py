"""Markdown and text files: plain folders, Obsidian vaults, decision records and OKF bundles."""
