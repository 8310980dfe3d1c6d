"""What detectors and the ranker need to know of a run, each worked out once: words, calls, records, ending."""
