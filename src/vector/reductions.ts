// The formulas that reduce an array to one `result`.
import { Formula } from './formula';

export const reductions = {
  sum: new Formula('result = sum(x)'),
  min: new Formula('result = min(x)'),
  max: new Formula('result = max(x)'),
  dot: new Formula('result = dot(x, y)'),
  dotu: new Formula('result = sum(x * y)'),
  asum: new Formula('result = sum(abs(x))'),
  nrm2: new Formula('result = norm(x)'),
  amax: new Formula('result = maximum(0, max(abs(x)))'),
};
