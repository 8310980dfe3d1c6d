"""From text to values: JSON, Python reprs, written actions and loggers' prefixes."""
