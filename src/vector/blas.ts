import { scan } from './scan';
import type { Vector } from './vector';

/** yᵢ ← x₀ + … + xᵢ. Without `y`, in place. */
export function inclusiveScan(x: Vector, y = x): void {
  scan('inclusive', x, x.checkPartner(y));
}

/** yᵢ ← x₀ + … + xᵢ₋₁. Without `y`, in place. */
export function exclusiveScan(x: Vector, y = x): void {
  scan('exclusive', x, x.checkPartner(y));
}
