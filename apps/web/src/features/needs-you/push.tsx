export const PushButton = () => null;
