export { MAX_SPARSE_SIZE, type HostCOO, type HostCSR } from '../../files/sparse-data';
