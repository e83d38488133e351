// The demo as it runs where there is no Linux.
import { main } from "@pendant/task";
import { demo } from "../src/demo.ts";
import { Targets } from "../src/targets.ts";

await main(demo(false, { serve: undefined, targets: new Targets() }));
