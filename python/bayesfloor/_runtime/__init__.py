"""How a call executes: options, threads, clusters, and the compiled extension.

- `context`: `ExecutionContext`, the validated execution options of a call.
- `checks`: validation of arguments other than data.
- `threads`: a worker pool, and the limit on BLAS and OpenMP threads.
- `cluster`: tasks on a Dask cluster.
- `progress`: the progress bar.
- `extras`: the error for a missing optional dependency.
- `arrays`: the `Array` alias, blockwise iteration and clipping.
- `_core`: the Rust extension. `request` defines the arguments that it reads.
"""
