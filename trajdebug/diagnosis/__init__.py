"""From a run to its critical step: triggers, instances, lifecycle, attribution."""
