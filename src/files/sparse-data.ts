import type { Shape } from '../arguments';
import type { FloatDType } from '../dtype';

/** The most rows, columns or entries that a sparse matrix can have: its indices are `int32`. */
export const MAX_SPARSE_SIZE = 2 ** 31 - 1;

/** Compressed sparse rows on the host. Each row's columns ascend and are distinct. */
export interface HostCSR {
  shape: Shape;
  dtype: FloatDType;
  rowPointers: Int32Array;
  columnIndices: Int32Array;
  /** Interleaved if complex. */
  values: Float32Array | Float64Array;
}

/** Entries on the host, counted from 0, in any order and perhaps repeated. */
export interface HostCOO {
  shape: Shape;
  dtype: FloatDType;
  rows: Int32Array;
  columns: Int32Array;
  /** Interleaved if complex. */
  values: Float32Array | Float64Array;
}
