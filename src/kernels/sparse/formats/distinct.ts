// Finds the distinct keys of a large array, if there are only a few, in a small hash table.
import type { Profile } from '../../../context/profile';

export const FREE_SLOT = -(2 ** 31);

/** The table holds an int for each key, its token, such as its position. These give C expressions on tokens. */
export interface KeyScheme {
  readonly slots: number;
  hash(token: string): string;
  same(a: string, b: string): string;
}

/**
 * Wraps a scan that calls `insert` for each token and can stop once `is_full` is set. Each group fills a table of its
 * own and merges it into the global `table`, whose one extra word is set to 1 if the keys did not fit.
 */
export function collectDistinct(
  profile: Profile,
  keys: KeyScheme,
  scan: (insert: (token: string) => string) => string,
): string {
  const free = 'INT_MIN';
  const insert = (table: string, token: string, isShared: boolean): string => `{
    const int token = ${token};
    uint probes = 0;
    for (uint slot = (${keys.hash('token')} * 0x9e3779b1u) >> 16; probes < ${keys.slots}; probes++, slot++) {
      const int held = ${isShared ? `atomic_cmpxchg(&${table}[slot % ${keys.slots}], ${free}, token)` : `${table}[slot % ${keys.slots}]`};
      ${isShared ? '' : `if (held == ${free}) ${table}[slot % ${keys.slots}] = token;`}
      if (held == ${free} || ${keys.same('held', 'token')}) break;
    }
    is_full |= probes == ${keys.slots};
  }`;
  // A CPU's group is one work-item, and its compiler takes twice as long over a kernel with barriers.
  const isTeam = profile.style === 'gpu';
  const barrier = isTeam ? 'barrier(CLK_LOCAL_MEM_FENCE);' : '';
  return `
    ${isTeam ? 'local' : ''} int own_table[${keys.slots}], is_group_full;
    for (uint slot = lane; slot < ${keys.slots}; slot += GROUP_SIZE) own_table[slot] = ${free};
    if (lane == 0) is_group_full = 0;
    ${barrier}
    bool is_full = false;
    ${scan((token) => insert('own_table', token, isTeam))}
    if (is_full) ${isTeam ? 'atomic_or(&is_group_full, 1)' : 'is_group_full = 1'};
    ${barrier}
    is_full = is_group_full && lane == 0;
    for (uint own = lane; own < ${keys.slots} && !is_group_full && !is_full; own += GROUP_SIZE) {
      if (own_table[own] != ${free}) ${insert('table', 'own_table[own]', true)}
    }
    if (is_full) atomic_xchg(&table[${keys.slots}], 1);`;
}
