"""SciPy (LAPACK and ARPACK) or CuPy (cuSOLVER and its own Lanczos) in the spectral suite."""

from protocol import arrays, measure, on_gpu, read, run_tasks, settings

if on_gpu:
    from cupyx.scipy import sparse
    from cupyx.scipy.sparse import linalg as iterative
else:
    from scipy import linalg, sparse
    from scipy.sparse import linalg as iterative

k, rtol = int(settings["k"]), float(settings["rtol"])


def dense_call(operation, name):
    if operation == "bisect":
        d, e = read(f"{name}-diagonal", "float64"), read(f"{name}-beside", "float64")
        return lambda: (linalg.eigvalsh_tridiagonal(d, e),)
    A = arrays.asarray(read(f"{name}-entries", "float64")).reshape(int(name), -1)
    if operation == "eigh":
        A = A + A.T
    return lambda: getattr(arrays.linalg, operation)(A)


def sparse_call(operation, name):
    parts = [("values", "float64"), ("columnIndices", "int32"), ("rowPointers", "int32")]
    values, indices, pointers = (arrays.asarray(read(f"{name}-{part}", dtype)) for part, dtype in parts)
    A = sparse.csr_matrix((values, indices, pointers), shape=(pointers.size - 1,) * 2)
    # CuPy's tolerance is absolute, so a rough first call finds the size of the values.
    if operation == "svds":
        # Both work on AᵀA, for which SciPy squares the tolerance.
        tolerance = rtol * float(iterative.svds(A, k, tol=1)[1].min()) ** 2 if on_gpu else rtol**0.5
        return lambda: iterative.svds(A, k, tol=tolerance)
    if operation == "eigs":
        return lambda: iterative.eigs(A, k, tol=rtol)
    tolerance = rtol * float(iterative.eigsh(A, k, which="LA", tol=1)[0].min()) if on_gpu else rtol
    return lambda: iterative.eigsh(A, k, which="LA", tol=tolerance)


def run(task):
    operation, name = task.split(":", 1)
    prepare = sparse_call if operation in ("eigsh", "eigs", "svds") else dense_call
    seconds, result = measure(prepare(operation, name))
    parts = (result[1], result[0].T, result[2]) if operation.startswith("svd") else (part.T for part in result)
    dtype = "complex128" if operation in ("eig", "eigs") else "float64"
    return arrays.concatenate([part.astype(dtype).ravel() for part in parts]).view("float64"), {"seconds": seconds}


run_tasks(run)
