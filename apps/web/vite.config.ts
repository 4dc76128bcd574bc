import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { compression } from "vite-plugin-compression2";

export default defineConfig({
  logLevel: process.argv.includes("build") ? "warn" : "info",
  plugins: [
    react(),
    tailwindcss(),
    compression({ include: /assets\/.*\.(js|css)$/, algorithms: ["gzip", "br"], skipIfLargerOrEqual: false }),
  ],
  resolve: { alias: { "~": "/src" } },
  build: {
    outDir: "../../services/api/airside_api/static",
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 900,
    reportCompressedSize: false,
  },
  server: { proxy: { "/api": { target: process.env.AIRSIDE_URL ?? "http://127.0.0.1:7420", ws: true } } },
});
