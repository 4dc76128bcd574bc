import i18next from "i18next";

export const languages = { en: "English", "zh-CN": "简体中文" } as const;
export type Language = keyof typeof languages;

export const language: Language = (localStorage.getItem("language") ?? navigator.language).startsWith("zh")
  ? "zh-CN"
  : "en";

export function setLanguage(chosen: Language) {
  localStorage.setItem("language", chosen);
  location.reload();
}

/** The English text is the key. A zh.json beside the code translates it. */
export function t(text: string, values?: Record<string, string | number>): string {
  return i18next.t(text, { replace: values });
}

export async function loadLanguage() {
  const translation = language === "en" ? {} : (await import("./chinese")).translations;
  document.documentElement.lang = language;
  await i18next.init({
    lng: language,
    resources: { [language]: { translation } },
    fallbackLng: false,
    keySeparator: false,
    nsSeparator: false,
    // React escapes what it renders.
    interpolation: { escapeValue: false },
  });
}
