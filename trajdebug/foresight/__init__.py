"""A model of what actions do, and forecasts of which planned calls will fail."""
