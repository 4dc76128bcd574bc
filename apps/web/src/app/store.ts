import { useCallback, useState, useSyncExternalStore } from "react";

/** A value outside React that components can watch, whole or through a selector. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>();
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get: () => value,
    set(next: T) {
      value = next;
      for (const listener of listeners) listener();
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
    useSelect: <Part>(select: (value: T) => Part) => useSyncExternalStore(subscribe, () => select(value)),
  };
}

/** State that survives a reload, such as a draft. Give the component a `key` if `name` can change. */
export function useStored<T>(name: string, initial: T) {
  const [blank] = useState(() => JSON.stringify(initial));
  const [value, setValue] = useState<T>(() => JSON.parse(localStorage.getItem(name) ?? blank));
  const save = useCallback(
    (next: T) => {
      setValue(next);
      const text = JSON.stringify(next);
      if (text === blank) localStorage.removeItem(name);
      else localStorage.setItem(name, text);
    },
    [name, blank],
  );
  return [value, save] as const;
}
