// Prints how many milliseconds it takes to import the modules named on the command line.
const specifiers = process.argv.slice(2);
const start = performance.now();
for (const specifier of specifiers) await import(specifier);
console.log(String(performance.now() - start));
