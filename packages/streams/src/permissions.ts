type Permission = { name: "run" | "net" } | { name: "read"; path?: string };

interface Permissions {
  querySync(permission: Permission): { state: string; partial: boolean };
}

/** Whether Deno has granted all of a permission, without a prompt. Other runtimes always have. */
export function isPermitted(permission: Permission): boolean {
  const deno = (globalThis as { Deno?: { permissions: Permissions } }).Deno;
  const status = deno?.permissions.querySync(permission);
  return status === undefined || status.state === "granted" && !status.partial;
}
