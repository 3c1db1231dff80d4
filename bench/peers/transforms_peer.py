"""SciPy (on all cores) or CuPy (cuFFT) in the transforms suite."""

from functools import partial

from protocol import arrays, measure, on_gpu, read, run_tasks, settings

if on_gpu:
    from cupy import fft

    options = {}
else:
    from scipy import fft, signal

    options = {"workers": -1}

pattern = arrays.asarray(read("pattern", "float64"))


def numbers(operand, count):
    return arrays.tile(pattern, count // pattern.size + 2)[1000 * operand :][:count].copy()


def filter_by(weights, period):
    """Cyclic convolution, with the spectrum of the weights taken beforehand."""
    spectrum = fft.rfft(weights, period)
    return lambda x: fft.irfft(fft.rfft(x, period) * spectrum, period)


def convolution(m, n):
    x, y = numbers(0, m), numbers(1, n)
    if n <= 64:
        return lambda: arrays.convolve(x, y)
    if not on_gpu:
        return lambda: signal.oaconvolve(x, y)
    return lambda: filter_by(y, 1 << (m + n - 2).bit_length())(x)[: m + n - 1]


def product(operation, m, n):
    x, column, row = numbers(0, n), numbers(1, n), numbers(2, n)
    if operation == "vandermonde":
        stored = (0.995 + numbers(1, m) / 100)[:, None] ** arrays.arange(n, dtype="float64")
        return lambda: stored @ x
    if operation == "circulant":
        return partial(filter_by(column, n), x)
    if operation == "toeplitz":
        cyclic = filter_by(arrays.concatenate([column, row[:1], row[:0:-1]]), 2 * n)
        return lambda: cyclic(x)[:n]
    cyclic = filter_by(arrays.concatenate([column, row[1:]]), 2 * n)
    return lambda: cyclic(x[::-1])[n - 1 : -1]


def call_for(operation, m, n):
    if "fft" not in operation:
        return convolution(m, n) if operation == "convolve" else product(operation, m, n)
    x = numbers(0, m * n) if operation == "rfft" else numbers(0, 2 * m * n).view("complex128")
    return partial(getattr(fft, operation), x.reshape(m, n), **options) if m > 1 else partial(getattr(fft, operation), x)


def run(task):
    operation, m, n, _, batch = (int(field) if field.isdigit() else field for field in task.split(":"))
    call = call_for(operation, m, n)

    def repeat():
        for _ in range(batch - 1):
            call()
        return call()

    seconds, last = measure(repeat)
    samples = int(settings["samples"])
    places = [(2 * k + 1) * last.size // (2 * samples) for k in range(samples)]
    return arrays.concatenate([last.ravel()[at : at + 1] for at in places]).view("float64"), {"seconds": seconds / batch}


run_tasks(run)
