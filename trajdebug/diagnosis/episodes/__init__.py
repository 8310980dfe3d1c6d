"""Diagnoses a run episode by episode. A run with one request, or with one verdict, is one episode."""
