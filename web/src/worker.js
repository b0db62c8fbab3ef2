/* global FILES */
// Keeps the app's own files, so that it opens with no connection. It never sees an answer of the API.
const CACHE = "valetkey";
const KEPT = FILES.map((file) => new URL(file, self.location).href);

self.addEventListener("install", (event) => {
  self.skipWaiting();
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(KEPT)));
});

self.addEventListener("activate", (event) => {
  const prune = async () => {
    const cache = await caches.open(CACHE);
    const old = (await cache.keys()).filter(({ url }) => !KEPT.includes(url));
    await Promise.all(old.map((request) => cache.delete(request)));
  };
  event.waitUntil(prune());
});

self.addEventListener("fetch", (event) => {
  const [url] = event.request.url.split("#");
  if (!KEPT.includes(url)) return;
  const kept = () => caches.match(url, { ignoreVary: true });
  // A proxy whose server is down answers with an error page of its own.
  const answer = fetch(event.request).then(async (fresh) => (fresh.ok ? fresh : ((await kept()) ?? fresh)), kept);
  event.respondWith(answer);
});
