"""SciPy (OpenBLAS) or CuPy (cuBLAS and cuSOLVER) in the gemm suite."""

from protocol import arrays, measure, on_gpu, read, run_tasks, settings

if on_gpu:
    from cupyx.scipy import linalg
else:
    from scipy import linalg

pattern = arrays.asarray(read("pattern", "float64"))


def patterned(operand, rows, columns, dtype="float64", step=1, pitch=None):
    places = arrays.arange(rows)[:, None] * (pitch or columns) + arrays.arange(columns) + 1000 * operand
    view = arrays.zeros((step * rows, step * columns), dtype)[::step, ::step]
    view[...] = pattern[places % pattern.size]
    return view


def product(m, n, k, form, dtype):
    step = 2 if form == "strided" else 1
    A = patterned(0, k, m, dtype).T if form in ("tn", "tt") else patterned(0, m, k, dtype, step)
    B = patterned(1, n, k, dtype).T if form in ("nt", "tt") else patterned(1, k, n, dtype, step)
    samples = int(settings["samples"])
    places = arrays.arange(samples) * (m * n - 1) // (samples - 1)
    C = patterned(2, m, n, dtype, step)
    return lambda: arrays.matmul(A, B, out=C), lambda _: C[places // n, places % n]


def solver(operation, m, n):
    """What to time, and how to get a solution from its result."""
    A, B = patterned(0, m, m, pitch=1 if operation == "cholesky" else None), patterned(1, m, n)
    if operation in ("trsm", "cholesky"):
        A += m * arrays.eye(m)

    def substitute(T, sides, lower):
        return linalg.solve_triangular(T, sides, lower=lower, check_finite=False)

    if operation == "trsm":
        return lambda: substitute(A, B, True), lambda X: X[:, -1]
    if operation == "lu":
        return lambda: linalg.lu_factor(A, check_finite=False), lambda factors: linalg.lu_solve(factors, B)
    if operation == "cholesky":
        return lambda: arrays.linalg.cholesky(A), lambda L: substitute(L.T, substitute(L, B, True), False)
    # Like the others, it is not asked to form Q. The check gets Qᵀb by factoring A with b beside it.
    beside = arrays.hstack([A, B])
    return (
        lambda: arrays.linalg.qr(A, mode="r"),
        lambda R: substitute(R, arrays.linalg.qr(beside, mode="r")[:, -1], False),
    )


def run(task):
    operation, m, n, k, form, batch = (int(field) if field.isdigit() else field for field in task.split(":"))
    dtype = {"dgemm": "float64", "sgemm": "float32"}.get(operation)
    call, result_of = product(m, n, k, form, dtype) if dtype else solver(operation, m, n)

    def repeat():
        for _ in range(batch - 1):
            call()
        return call()

    seconds, last = measure(repeat)
    return result_of(last), {"seconds": seconds / batch}


run_tasks(run)
