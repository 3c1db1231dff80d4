"""SciPy's eigenvalues and singular values of one Matrix Market file, as JSON, for bench/agreement.js."""

import json
import sys

import numpy
from scipy import io, linalg
from scipy.sparse import linalg as iterative

path, k, most = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
A = io.mmread(path).tocsr() * 1.0
is_square = A.shape[0] == A.shape[1]
is_hermitian = is_square and (A != A.conj().T).nnz == 0
found = {}

if max(A.shape) <= most:
    dense = A.toarray()
    if is_hermitian:
        values = linalg.eigvalsh(dense)
        found.update(eigh=values, eigsh=values[-k:], svd=-numpy.sort(-abs(values)))
        if values[0] > 0:
            found["shifted"] = values[:k]
    else:
        found["svd"] = linalg.svdvals(dense)
    if is_square and not is_hermitian:
        values, left, right = linalg.eig(dense, left=True)
        # An error in the matrix moves a value by that error over this.
        found["cosines"] = abs((left.conj() * right).sum(axis=0))
        found.update(eig=values.astype(complex).view(float), eigs=-numpy.sort(-abs(values))[:k])
    found["svds"] = found["svd"][:k]
else:
    # Twice the values are asked for, since ARPACK can miss a copy of a repeated one.
    found["svds"] = -numpy.sort(-iterative.svds(A, 2 * k, return_singular_vectors=False))[:k]
    if is_hermitian:
        found["eigsh"] = numpy.sort(iterative.eigsh(A, 2 * k, which="LA")[0])[-k:]
    elif is_square:
        found["eigs"] = -numpy.sort(-abs(iterative.eigs(A, 2 * k)[0]))[:k]

print(json.dumps({name: values.tolist() for name, values in found.items()}))
