// Runs before each page's own scripts. It observes changes, since polling would take time from the page.

const drawn = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      port2.postMessage(null);
    }),
  );

/** The time at the end of the first frame in which `count` elements match, the last with these words. */
const shown = (selector, words = "", count = 1) =>
  new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`The page never showed ${selector} ${words}`)), 60_000);
    const look = () => {
      const found = document.querySelectorAll(selector);
      if (found.length < count || !found[found.length - 1].textContent.includes(words)) return;
      observer.disconnect();
      resolve(drawn());
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    look();
  });

/** For each named sign, the milliseconds from `began` until it is shown. */
const times = async (signs, began) =>
  Object.fromEntries(
    await Promise.all(Object.entries(signs).map(async ([name, sign]) => [name, (await shown(...sign)) - began])),
  );

window.timed = (action, signs) => {
  const began = performance.now();
  action();
  return times(signs, began);
};

const signs = new URLSearchParams(location.search).get("signs");
if (signs) times(JSON.parse(signs), 0).then((all) => console.debug(`shown ${JSON.stringify(all)}`));
