// BiCGStab within a team, for patterns whose factors would fill in. It works on the matrix with a unit diagonal.
import { irregular } from '../dense/factors';
import { lines } from '../text';
import { sparseMatrices } from './matrices';
import type { MethodText } from './method';

const VECTORS = ['diagonal', 'residual', 'shadow', 'direction', 'direction_image', 'residual_image'];

const multiply = (target: string, source: string): string => `
  pack product = 0;
  ${sparseMatrices.forEachEntry(`product += times(factors[p], ${source}[j]);`)}
  ${target}[i] = product;`;

/** Solves for `y` in place. A system leaves `running` once its residual has fallen by `reduction`, or is not finite. */
const iterate = (systems: string, reduction: string): string => `
  mask running = ${systems};
  reals size = 0, squares = 0;
  for_share(i, 0, order) size += size_of(y[i]);
  const reals unit = scale_for(team_sum(size));
  for_share(i, 0, order) {
    const pack start = scaled(y[i], unit);
    residual[i] = direction[i] = start;
    // The usual choice, the residual itself, breaks down for a right-hand side with few nonzeros.
    shadow[i] = start + from_reals((reals)(${irregular('i')} / order));
    squares += inner(start, start);
    y[i] = 0;
  }
  squares = team_sum(squares);
  const reals target = ${reduction} * ${reduction} * squares;
  pack rho = 0;
  for_share(i, 0, order) rho += times(conjugates(shadow[i]), residual[i]);
  rho = team_total(rho);
  running = running && squares > target;

  for (int iteration = 0; iteration < max_iterations && in_any_system(running); iteration++) {
    pack sum = 0;
    for_share(i, 0, order) {
      ${multiply('direction_image', 'direction')}
      sum += times(conjugates(shadow[i]), product);
    }
    const pack alpha = over(rho, team_total(sum));
    for_share(i, 0, order) residual[i] -= times(alpha, direction_image[i]);
    sync();
    sum = 0;
    reals image_squares = 0;
    for_share(i, 0, order) {
      ${multiply('residual_image', 'residual')}
      sum += times(conjugates(product), residual[i]);
      image_squares += inner(product, product);
    }
    image_squares = team_sum(image_squares);
    const pack omega = scaled(team_total(sum), image_squares > 0 ? 1 / image_squares : (reals)0);
    sum = 0;
    squares = 0;
    for_share(i, 0, order) {
      y[i] = either(running, y[i] + times(alpha, direction[i]) + times(omega, residual[i]), y[i]);
      residual[i] -= times(omega, residual_image[i]);
      sum += times(conjugates(shadow[i]), residual[i]);
      squares += inner(residual[i], residual[i]);
    }
    sum = team_total(sum);
    squares = team_sum(squares);
    running = running && squares > target && squares < INFINITY;
    const pack beta = times(over(sum, rho), over(alpha, omega));
    rho = sum;
    // A system that has stopped goes on with zeros, since subnormal numbers would slow its whole pack.
    for_share(i, 0, order) {
      residual[i] = either(running, residual[i], (pack)0);
      direction[i] = residual[i] + times(beta, direction[i] - times(omega, direction_image[i]));
    }
    sync();
  }
  for_share(i, 0, order) y[i] = scaled(y[i], 1 / unit);
  sync();`;

/**
 * A residual says nothing of singularity, since b may lie in the range. So a matrix must either have a dominant diagonal, or
 * give a modest solution for an irregular right-hand side.
 */
const prepare = `
  reals doubts = 0;
  for_share(i, 0, order) {
    pack pivot = 0;
    ${sparseMatrices.forEachEntry('if (given_column(j) == given_row(i)) pivot = scaled(entry, row_scales[i]);')}
    const pack inverse = diagonal[i] = over(from_reals((reals)1), pivot);
    reals sum = 0;
    ${sparseMatrices.forEachEntry(`
      factors[p] = times(scaled(entry, row_scales[i]), inverse);
      sum += size_of(factors[p]);`)}
    doubts += sum < 2 - sqrt(EPSILON) ? (reals)0 : (reals)1;
    y[i] = from_reals((reals)${irregular('i * i')});
  }
  is_regular = team_sum(doubts) == 0;
  if (in_any_system(pending && !is_regular)) {
    ${iterate('pending && !is_regular', 'sqrt(EPSILON)')}
    reals gain = 0;
    for_share(i, 0, order) gain += size_of(y[i]) / order;
    gain = team_sum(gain);
    is_regular = is_regular || (!running && gain * sqrt(EPSILON) < 1);
  }`;

export const bicgstab: MethodText = {
  matrices: sparseMatrices,
  parameters: { max_iterations: 'int32' },
  prelude: lines(VECTORS, (name, index) => `#define ${name} (spare + ${index} * order)`),
  vectors: VECTORS.length,
  rounds: 1,
  prepare,
  rescale: '',
  invert: `
    for_share(i, 0, order) y[i] = times(y[i], diagonal[i]);
    const real reduction = step == 0 ? 16 * EPSILON : sqrt(sqrt(EPSILON));
    ${iterate('active', 'reduction')}
    active = active && !running;`,
};
