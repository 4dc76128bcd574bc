const files = import.meta.glob<Record<string, string>>("../**/zh.json", { eager: true, import: "default" });

export const translations: Record<string, string> = Object.assign({}, ...Object.values(files));
