/** Starts a console line by which the guest asks something of the host. */
export const REQUEST = "@@host ";

export type Request = "plug-usb" | "unplug-usb" | "passed";

/** The serial number of the emulated USB adapter. */
export const USB_SERIAL_NUMBER = "PENDANT1";
