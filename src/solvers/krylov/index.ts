import { bicgstab } from './bicgstab';
import { cg } from './cg';
import { gmres } from './gmres';

export const krylovMethods = { cg, bicgstab, gmres };
