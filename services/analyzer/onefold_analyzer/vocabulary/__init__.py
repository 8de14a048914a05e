"""What names and values can mean. The word lists are data: the TOML files in this folder."""
