import "./styles.css";
import { CSPProvider } from "@base-ui/react/csp-provider";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/queries";
import { type Feature, registerFeatures } from "./app/features";
import { loadLanguage } from "./app/i18n";
import { firstScreen } from "./app/start";
import { setTheme, theme } from "./app/theme";
import { Toasts } from "./ui/toasts";

const features = import.meta.glob<Feature>("./features/*/feature.{ts,tsx}", { eager: true, import: "default" });

async function start() {
  registerFeatures(Object.values(features));
  setTheme(theme.get());
  await loadLanguage();
  const screen = await firstScreen();
  createRoot(document.getElementById("root") as HTMLElement).render(
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={queries}>
        {screen}
        <Toasts />
      </QueryClientProvider>
    </CSPProvider>,
  );
  navigator.serviceWorker?.register("/service-worker.js");
}

start();
