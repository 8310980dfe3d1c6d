"""The kinds of state fault, each with its cause."""

KINDS = {
    "rejected": "sends a state patch that is rejected",
    "schema": "writes state that breaks its schema",
    "wrong_type": "writes a value of the wrong type into its state",
    "wrong_action": "acts against what its own state says",
    "wrong_patch": "writes something else into its state than it saw or did",
    "noise": "copies irrelevant lines into its state",
    "overwritten": "overwrites a value in its state that was still needed",
    "deleted": "deletes a value from its state that was still needed",
    "missed": "does not write what happened into its state",
    "stale": "keeps a belief in its state after being told otherwise",
}
