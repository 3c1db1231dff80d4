import { bicgstab } from './bicgstab';
import { cg } from './cg';
import { direct } from './direct';
import { fgmres, gmres } from './gmres';
import { lsqr } from './lsqr';
import { minres } from './minres';

export const methods = { cg, minres, bicgstab, gmres, fgmres, lsqr, direct };
