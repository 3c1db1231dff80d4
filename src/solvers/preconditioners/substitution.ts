// Applies the inverse of a factorization (I + L) · D · (I + U).
import type { FloatDType } from '../../dtype';
import type { Pattern } from '../../matrix/sparse/pattern';
import type { Schedule } from '../../matrix/sparse/triangular/schedule';
import { Triangle } from '../../matrix/sparse/triangular/triangle';
import type { Resources } from '../../resources';
import type { Task } from '../../task';
import type { Vector } from '../../vector/vector';

export interface Factors {
  /** L and U, on one pattern. Those on the diagonal are not read. */
  readonly values: Vector<FloatDType>;
  readonly inversePivots: Vector<FloatDType>;
}

/** A way to solve with any factors on one pattern. */
export interface Substitution {
  /** What it needs of the factors goes to `owner`. */
  bind(factors: Factors, owner: Resources): Task<(x: Vector, y: Vector) => void>;
}

/** Forward and back substitution, by the lower and the upper schedule. `x` and `y` may be the same. */
export function* exactSubstitution(
  pattern: Pattern,
  [forward, backward]: readonly Schedule[],
  memory: Resources,
): Task<Substitution> {
  const lower = memory.own(yield* Triangle.of(pattern, forward));
  const upper = memory.own(yield* Triangle.of(pattern, backward));
  return {
    // eslint-disable-next-line require-yield
    *bind({ values, inversePivots }, owner) {
      const [l, u] = [lower, upper].map(({ band }) => owner.own(band.valuesFrom(values)));
      const scales = owner.own(inversePivots.slice());
      const halfway = owner.own(inversePivots.blank());
      return (x, y) => {
        lower.solve(l, x, halfway);
        upper.solve(u, halfway, y, 'scales', scales);
      };
    },
  };
}
