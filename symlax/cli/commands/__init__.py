"""One module for each command. Heavy imports go inside `command`, to keep `--help` fast."""
