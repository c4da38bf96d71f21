"""HTML reports of finished results. Nothing here fits a model.

`study` is the page of a labelled table and `drift` that of batches. `page` renders either from
`templates/`. Importing them needs the `plot` extra.
"""
