"""Finds the sessions that coding tools keep on this machine. Nothing is read until a caller asks."""

from trajdebug.sessions.finding import Found, by_project, find_sessions, last_session

__all__ = ["Found", "by_project", "find_sessions", "last_session"]
