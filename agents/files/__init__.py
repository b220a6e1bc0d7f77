"""File formats as people write them: TOML, CSV and workbooks, and the values in them."""
