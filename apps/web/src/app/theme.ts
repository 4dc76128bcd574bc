import { createStore } from "./store";

export type Theme = "system" | "light" | "dark";

export const theme = createStore((localStorage.getItem("theme") ?? "system") as Theme);

export function setTheme(chosen: Theme) {
  localStorage.setItem("theme", chosen);
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}
