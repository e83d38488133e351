// From linux/i2c.h and linux/i2c-dev.h, under the kernel's names. A test compiles them against those.

export const I2C_SLAVE = 0x0703;
export const I2C_TENBIT = 0x0704;
export const I2C_FUNCS = 0x0705;
export const I2C_SLAVE_FORCE = 0x0706;
export const I2C_RDWR = 0x0707;
export const I2C_SMBUS = 0x0720;
export const I2C_RDWR_IOCTL_MAX_MSGS = 42;

export const I2C_M_RD = 0x0001;
export const I2C_M_TEN = 0x0010;

export const I2C_FUNC_I2C = 0x1;
export const I2C_FUNC_10BIT_ADDR = 0x2;
export const I2C_FUNC_SMBUS_QUICK = 0x1_0000;
export const I2C_FUNC_SMBUS_READ_BYTE = 0x2_0000;
export const I2C_FUNC_SMBUS_WRITE_BYTE = 0x4_0000;
export const I2C_FUNC_SMBUS_READ_BYTE_DATA = 0x8_0000;
export const I2C_FUNC_SMBUS_WRITE_BYTE_DATA = 0x10_0000;
export const I2C_FUNC_SMBUS_READ_WORD_DATA = 0x20_0000;
export const I2C_FUNC_SMBUS_WRITE_WORD_DATA = 0x40_0000;
export const I2C_FUNC_SMBUS_READ_I2C_BLOCK = 0x400_0000;
export const I2C_FUNC_SMBUS_WRITE_I2C_BLOCK = 0x800_0000;

export const I2C_SMBUS_WRITE = 0;
export const I2C_SMBUS_READ = 1;
export const I2C_SMBUS_QUICK = 0;
export const I2C_SMBUS_BYTE = 1;
export const I2C_SMBUS_BYTE_DATA = 2;
export const I2C_SMBUS_WORD_DATA = 3;
export const I2C_SMBUS_I2C_BLOCK_DATA = 8;
export const I2C_SMBUS_BLOCK_MAX = 32;

export const i2c_msg = { sizeof: 16, addr: 0, flags: 2, len: 4, buf: 8 } as const;
export const i2c_rdwr_ioctl_data = { sizeof: 16, msgs: 0, nmsgs: 8 } as const;
export const i2c_smbus_data = { sizeof: 34 } as const;
export const i2c_smbus_ioctl_data = {
  sizeof: 16,
  read_write: 0,
  command: 1,
  size: 4,
  data: 8,
} as const;
