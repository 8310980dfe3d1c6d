"""What detectors and the ranker need to know of a run, worked out once: words, calls, records, ending."""
