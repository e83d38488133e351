// That package gives TypeScript its types only by way of `require`.
export type {
  BindingInterface,
  BindingPortInterface,
  BindingsErrorInterface,
  OpenOptions,
  OpenOptionsFromBinding,
  PortInfo,
  PortInfoFromBinding,
  PortInterfaceFromBinding,
  PortStatus,
  SetOptions,
  UpdateOptions,
} from "@serialport/bindings-interface" with { "resolution-mode": "require" };
