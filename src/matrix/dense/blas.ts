/**
 * Operations in place, in the manner of the BLAS. None of them waits for the device.
 *
 * @module
 */
export { exclusiveScan, inclusiveScan } from '../../vector/blas';

// Matrix-matrix operations.
