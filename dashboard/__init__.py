"""The live page and the report, read from journals."""
