// Those of the server's limits that the browser checks first, to refuse sooner.

export const MIB = 1024 * 1024;
export const ITEM_BYTES = 16 * MIB;
export const IMAGE_BYTES = 8 * MIB;
export const TAGS = 200;
