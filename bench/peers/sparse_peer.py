"""SciPy or CuPy in the sparse and solve suites. bench/README.md describes the protocol."""

import inspect

from protocol import arrays, measure, on_gpu, read, run_tasks, settings

if on_gpu:
    from cupyx.scipy import sparse
    from cupyx.scipy.sparse import linalg
else:
    from scipy import sparse
    from scipy.sparse import linalg


def krylov_solver(A, b, method, rtol, limit, M=None):
    """A function that solves, and gives x and the number of iterations that it did."""
    solver = getattr(linalg, method)
    # SciPy before 1.12 and CuPy before 14 call it tol.
    tolerance = "rtol" if "rtol" in inspect.signature(solver).parameters else "tol"
    options = {tolerance: rtol, "atol": 0.0, "maxiter": limit, "M": M}
    iterations_per_callback = 1
    if method == "gmres":
        restart = int(settings["restart"])
        options.update(restart=restart, callback_type="pr_norm")
        # CuPy limits steps and calls back once a cycle. SciPy limits cycles and calls back once a step.
        if on_gpu:
            iterations_per_callback = restart
        else:
            options["maxiter"] = -(-limit // restart)

    def run():
        callbacks = []
        x, _ = solver(A, b, callback=lambda _: callbacks.append(None), **options)
        return x, len(callbacks) * iterations_per_callback

    return run


def make_preconditioner(A, name):
    if name == "jacobi":
        inverse = 1 / A.diagonal()
        return linalg.LinearOperator(A.shape, matvec=lambda r: inverse * r, dtype=A.dtype)
    factorize = {"ilu": linalg.spilu, "direct": linalg.splu}[name]
    # SuperLU's defaults fill far more on a definite matrix.
    symmetric = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factors = factorize(A.tocsc(), **(symmetric if settings["definite"] == "true" else {}))
    return linalg.LinearOperator(A.shape, matvec=factors.solve, dtype=A.dtype)


def multiply(A, x):
    batch = int(settings["batch"])

    def run():
        for _ in range(batch - 1):
            A @ x
        return A @ x

    seconds, y = measure(run)
    return y, {"seconds": seconds / batch}


def square(A, x):
    seconds, product = measure(lambda: A @ A)
    return product @ x, {"seconds": seconds}


def iterate(A, b, method):
    run = krylov_solver(A, b, method, float(settings["rtol"]), int(settings[f"{method}Iterations"]))
    seconds, (x, iterations) = measure(run)
    return x, {"seconds": seconds, "iterations": iterations}


def solve(A, b):
    name = settings["preconditioner"]
    setup, M = (0, None) if name == "none" else measure(lambda: make_preconditioner(A, name))
    if name == "direct":
        seconds, x = measure(lambda: M.matvec(b))
        return x, {"preconditionerSetup": setup, "seconds": seconds}
    # The margin covers the drift between the recurrence's residual and the true one.
    rtol = 0.98 * float(settings["rtol"])
    run = krylov_solver(A, b, settings["method"], rtol, int(settings["solveIterations"]), M)
    seconds, (x, iterations) = measure(run)
    return x, {"preconditionerSetup": setup, "seconds": seconds, "iterations": iterations}


def main():
    csr = read("values", "float64"), read("columnIndices", "int32"), read("rowPointers", "int32")
    x, b = (arrays.asarray(read(name, "float64")) for name in ("x", "b"))

    def set_up():
        matrix = sparse.csr_matrix(tuple(arrays.asarray(part) for part in csr), shape=(x.size, x.size))
        matrix @ x
        return matrix

    setup, A = measure(set_up)
    tasks = {
        "spmv": lambda: multiply(A, x),
        "square": lambda: square(A, x),
        "cg": lambda: iterate(A, b, "cg"),
        "bicgstab": lambda: iterate(A, b, "bicgstab"),
        "gmres": lambda: iterate(A, b, "gmres"),
        "solve": lambda: solve(A, b),
    }
    run_tasks(lambda task: tasks[task](), setup=setup)


main()
