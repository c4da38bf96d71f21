"""Neighbour searches, which the Rust extension executes.

- `search`: runs a search of a dataset's own rows, locally or through `distributed`.
- `distributed`: splits a search's queries among the workers of a Dask cluster.
- `batches`: runs many small searches concurrently.
- `index`: a search structure for external queries.
- `exclusion`: counts the eligible neighbours when groups and time blocks are excluded.
- `scaling`, `cosine`: the scaled and the cosine space.
- `identical`: finds duplicate rows.
"""
