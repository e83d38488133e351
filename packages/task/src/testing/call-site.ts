const OWN_CODE =
  /(@pendant|packages)[\\/](futures|sync|task|streams|hal)[\\/]([\d.]+[\\/])?(src|dist)[\\/]/;
const HOST_CODE = /[( ](node|ext|native):/;
const POSITION = /:\d+:\d+\)?$/;

/** The innermost frame of `trace` in the user's code, passing over constructors. */
export function callSite(trace: Error | undefined): string | undefined {
  return trace?.stack?.split("\n").map((frame) => frame.trim()).find((frame) => {
    if (OWN_CODE.test(frame) || HOST_CODE.test(frame)) return false;
    return POSITION.test(frame) && !frame.startsWith("at new ");
  });
}
