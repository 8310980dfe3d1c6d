"""From a file to its text: archives, compression, encodings and size limits."""
