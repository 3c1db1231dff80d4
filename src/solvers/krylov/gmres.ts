import { realOf } from '../../dtype';
import { gramSchmidt, rotateColumn, substituteBack } from '../../kernels/hessenberg';
import { Formula } from '../../vector/formula';
import type { VectorSpace } from '../../vector/space';
import type { KrylovFactory, KrylovMethod } from './method';

const start = new Formula(`
  length = norm(r)
  v = r / length
`);

const expand = new Formula('w = A(M(v))');

const orthonormalize = new Formula(`
  w -= V(h)
  length = norm(w)
  v = w * (1 / length)
`);

const finish = new Formula('x = M(V(h))');

const expandAndKeep = new Formula(`
  z = M(v)
  w = A(z)
  kept = z
`);

const finishFromKept = new Formula('x = V(h)');

/** Restarted GMRES, preconditioned on the right. An iteration reads the basis twice and six more vectors. */
export const gmres: KrylovFactory = (space, { restart }) => arnoldi(space, restart, false);

/** Saad's flexible GMRES (1993). It keeps each preconditioned vector, so M may differ from one step to the next. */
export const fgmres: KrylovFactory = (space, { restart }) => arnoldi(space, restart, true);

function arnoldi(space: VectorSpace, restart: number, isFlexible: boolean): KrylovMethod {
  const { context, dtype, monitor } = space;
  const size = Math.max(1, Math.min(restart, space.dimension));
  const basis = space.basis(size + 1);
  const kept = isFlexible ? space.basis(size) : undefined;
  const [w, length] = [space.vector('w'), space.scalar('length')];
  const [h, g, cosines, products] = [size, size + 1, size, 2 * size].map((count) => space.short(count));
  const [inverse, triangle] = [space.short(size * size), space.short(size * size)];
  const sines = space.short(size, realOf(dtype));
  const small = { ...monitor.args, size, h, g, cosines, sines, products, inverse, triangle };

  return {
    cycle: size,
    patience: Infinity,
    *start() {
      yield* space.run(start, { v: basis.column(0) });
      g.copyFrom(length);
    },
    *step(j) {
      yield* space.iterate(kept ? expandAndKeep : expand, { v: basis.column(j), kept: kept?.column(j) });
      basis.project(j + 1, w, products);
      if (basis.completeProjection) yield* basis.completeProjection(j + 1, products);
      gramSchmidt(context, dtype).launch(1, { ...small, j });
      yield* space.iterate(orthonormalize, { V: basis.leading(j + 1), h, v: basis.column(j + 1) });
      rotateColumn(context, dtype).launch(1, {
        ...small,
        j,
        subdiagonal: length,
        target: space.scalar('target'),
      });
    },
    *finish(used) {
      substituteBack(context, dtype).launch(1, { ...small, used, weights: h });
      yield* space.run(kept ? finishFromKept : finish, { V: (kept ?? basis).leading(used), h });
    },
  };
}
