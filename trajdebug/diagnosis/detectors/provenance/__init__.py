"""What no tool and no user supplied."""
