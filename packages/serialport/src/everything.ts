import { ClassBinding } from "./class-binding.ts";
import * as named from "./exports.ts";

/**
 * What `require` and a default import give. `serialport` 8 and 9 take it as their class of binding,
 * and later versions take the named exports from it.
 */
const everything: typeof ClassBinding & typeof named = Object.assign(ClassBinding, named);
export default everything;
