"""Times SciPy's mmread on one thread. Prints one JSON line for each path read from standard input."""

import json
import sys
import time
import warnings

import numpy as np
import scipy
import scipy.io
import scipy.sparse
from threadpoolctl import threadpool_limits

if tuple(int(part) for part in scipy.__version__.split(".")[:2]) < (1, 12):
    sys.exit(f"SciPy {scipy.__version__} has the old, slow reader. Set PYTHON to a Python with 1.12 or newer.")

# Loading the reader's library registers it with threadpoolctl.
import scipy.io._fast_matrix_market._fmm_core  # noqa: E402

warnings.filterwarnings("ignore", "The default value for `spmatrix`")

with threadpool_limits(limits=1):
    if scipy.io._fast_matrix_market.PARALLELISM != 1:
        sys.exit("Could not limit mmread to one thread. Install threadpoolctl 3.2 or newer.")
    for line in sys.stdin:
        start = time.perf_counter()
        matrix = scipy.io.mmread(line.rstrip("\n"))
        seconds = time.perf_counter() - start
        values = (matrix.data if scipy.sparse.issparse(matrix) else matrix.ravel()).view(np.float64)
        # Order does not matter to a sum of bit patterns, and one wrong bit changes it.
        checksum = int(values.view(np.uint32).sum(dtype=np.uint64))
        if scipy.sparse.issparse(matrix):
            checksum += int(matrix.row.sum(dtype=np.int64)) + 2 * int(matrix.col.sum(dtype=np.int64))
        print(json.dumps({"seconds": seconds, "checksum": checksum % 2**32}), flush=True)
