"""A thin module a page. ``app.py`` lists them."""
