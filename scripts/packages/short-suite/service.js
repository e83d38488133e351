import { main, sleep } from "@pendant/task";

await main(async () => {
  try {
    console.log("ready");
    await sleep(100_000);
  } finally {
    await sleep(1);
    console.log("cleaned up");
  }
});
