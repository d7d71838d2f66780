/** JSON has no NaN and no infinity. */
export const finiteOrText = (value: number): number | string => (Number.isFinite(value) ? value : String(value));

export const integerOrText = (value: bigint | string): number | string =>
  Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
