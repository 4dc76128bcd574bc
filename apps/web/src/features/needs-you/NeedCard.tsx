export const NeedCard = (_: { need: unknown }) => null;
