// From the kernel's headers, under its names. A test compiles them against those.

// linux/can.h
export const CAN_RAW = 1;
export const CAN_ISOTP = 6;
export const CAN_EFF_FLAG = 0x80000000;
export const CAN_RTR_FLAG = 0x40000000;
export const CAN_ERR_FLAG = 0x20000000;
export const CAN_SFF_MASK = 0x7ff;
export const CAN_EFF_MASK = 0x1fffffff;
export const CAN_ERR_MASK = 0x1fffffff;
export const CAN_MAX_DLEN = 8;
export const CANFD_MAX_DLEN = 64;
export const CAN_MTU = 16;
export const CANFD_MTU = 72;
export const CANFD_BRS = 0x1;
export const CAN_RAW_FILTER_MAX = 512;
/** A classic frame has the same layout, and ends sooner. */
export const canfd_frame = { sizeof: 72, can_id: 0, len: 4, flags: 5, data: 8 } as const;
export const can_filter = { sizeof: 8, can_id: 0, can_mask: 4 } as const;
export const sockaddr_can = {
  sizeof: 24,
  can_family: 0,
  can_ifindex: 4,
  "can_addr.tp.rx_id": 8,
  "can_addr.tp.tx_id": 12,
} as const;

// linux/can/raw.h
export const SOL_CAN_RAW = 101;
export const CAN_RAW_FILTER = 1;
export const CAN_RAW_ERR_FILTER = 2;
export const CAN_RAW_RECV_OWN_MSGS = 4;
export const CAN_RAW_FD_FRAMES = 5;

// linux/can/error.h
export const CAN_ERR_TX_TIMEOUT = 0x1;
export const CAN_ERR_LOSTARB = 0x2;
export const CAN_ERR_CRTL = 0x4;
export const CAN_ERR_PROT = 0x8;
export const CAN_ERR_TRX = 0x10;
export const CAN_ERR_ACK = 0x20;
export const CAN_ERR_BUSOFF = 0x40;
export const CAN_ERR_RESTARTED = 0x100;
export const CAN_ERR_CNT = 0x200;
export const CAN_ERR_CRTL_RX_OVERFLOW = 0x1;
export const CAN_ERR_CRTL_TX_OVERFLOW = 0x2;
export const CAN_ERR_CRTL_RX_WARNING = 0x4;
export const CAN_ERR_CRTL_TX_WARNING = 0x8;
export const CAN_ERR_CRTL_RX_PASSIVE = 0x10;
export const CAN_ERR_CRTL_TX_PASSIVE = 0x20;
export const CAN_ERR_CRTL_ACTIVE = 0x40;

// linux/can/isotp.h
export const SOL_CAN_ISOTP = 106;
export const CAN_ISOTP_OPTS = 1;
export const CAN_ISOTP_RECV_FC = 2;
export const CAN_ISOTP_LL_OPTS = 5;
export const CAN_ISOTP_EXTEND_ADDR = 0x2;
export const CAN_ISOTP_TX_PADDING = 0x4;
export const CAN_ISOTP_RX_EXT_ADDR = 0x200;
export const can_isotp_options = {
  sizeof: 12,
  flags: 0,
  ext_address: 8,
  txpad_content: 9,
  rx_ext_address: 11,
} as const;
export const can_isotp_fc_options = { sizeof: 3, bs: 0, stmin: 1 } as const;
export const can_isotp_ll_options = { sizeof: 3, mtu: 0, tx_dl: 1, tx_flags: 2 } as const;

// sys/socket.h and asm-generic/socket.h
export const AF_CAN = 29;
export const SOCK_DGRAM = 2;
export const SOCK_RAW = 3;
export const SOL_SOCKET = 1;
export const SO_ERROR = 4;
export const SO_SNDBUF = 7;
export const SO_RCVBUF = 8;
export const SO_TIMESTAMPNS = 35;
export const SO_RXQ_OVFL = 40;
export const SO_MEMINFO = 55;
export const MSG_CONFIRM = 0x800;
export const iovec = { sizeof: 16, iov_base: 0, iov_len: 8 } as const;
export const timespec = { sizeof: 16, tv_sec: 0, tv_nsec: 8 } as const;
export const cmsghdr = { sizeof: 16, cmsg_len: 0, cmsg_type: 12 } as const;
export const mmsghdr = {
  sizeof: 64,
  "msg_hdr.msg_iov": 16,
  "msg_hdr.msg_iovlen": 24,
  "msg_hdr.msg_control": 32,
  "msg_hdr.msg_controllen": 40,
  "msg_hdr.msg_flags": 48,
  msg_len: 56,
} as const;

// linux/sock_diag.h
export const SK_MEMINFO_DROPS = 8;

// linux/if.h and sockios.h
export const IFNAMSIZ = 16;
export const IFF_UP = 0x1;
export const IFF_RUNNING = 0x40;
export const SIOCGIFFLAGS = 0x8913;
export const SIOCGIFINDEX = 0x8933;
export const ifreq = { sizeof: 40, ifr_name: 0, ifr_flags: 16, ifr_ifindex: 16 } as const;
