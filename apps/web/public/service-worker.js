// Shows push notices. It caches nothing: assets are immutable in the HTTP cache, and the data is live.

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { title, body, url, tag } = event.data.json();
  event.waitUntil(self.registration.showNotification(title, { body, tag, icon: "/icon-192.png", data: url }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const { pathname, search } = new URL(event.notification.data ?? "/", self.location.origin);
  event.waitUntil(self.clients.openWindow(self.location.origin + pathname + search));
});
