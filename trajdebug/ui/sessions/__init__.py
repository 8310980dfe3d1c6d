"""The tab that finds the sessions of coding tools, and what their user keeps having to say."""
