"""The run viewer that the app's pages and the offline report share.

``scripts/`` and ``styles/`` run in the browser as they are, with no build step. The modules here bundle
them and prepare their data.
"""
