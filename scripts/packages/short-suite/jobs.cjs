// Node cannot see this export without running the module.
Object.assign(module.exports, { double: (value) => 2 * value });
