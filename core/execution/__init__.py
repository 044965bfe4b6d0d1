"""How work runs: progress and cancelling, threads and Dask, compiled kernels."""
