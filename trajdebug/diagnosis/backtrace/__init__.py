"""Works back from how a run failed to the steps that made it fail.

Each module follows one thing that a failure can name. What they find passes the same gate and stages as the
detectors' findings, with the failure as the reference that is violated.
"""
