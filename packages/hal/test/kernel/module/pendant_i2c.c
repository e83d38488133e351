// SPDX-License-Identifier: MIT
// An I2C adapter for tests, with the chips that conformance/i2c.ts describes.
#include <linux/delay.h>
#include <linux/i2c.h>
#include <linux/module.h>

enum {
	WIDE = 0x29,	/* 16-bit registers; a stop resets its pointer */
	CLAIMED = 0x40,	/* a kernel driver is bound to it */
	SECOND = 0x48,
	MEMORY = 0x50,
	SLOW = 0x60,	/* stretches the clock */
	FAULTY = 0x61,	/* fails with the errno that is written to it */
	TEN_BIT = 0x150,
	STRETCH_MS = 300,
};

struct chip {
	u16 address;
	int pointer_bytes;
	u16 pointer;
	u8 cells[1 << 16];
};

static struct chip chips[5];
static struct i2c_client *claimed;

static struct chip *addressed_by(const struct i2c_msg *message)
{
	for (int i = 0; i < ARRAY_SIZE(chips); i++)
		if (chips[i].address == message->addr &&
		    !!(message->flags & I2C_M_TEN) == (message->addr > 0x7f))
			return &chips[i];
	return NULL;
}

static void exchange(struct chip *chip, struct i2c_msg *message)
{
	u16 mask = chip->pointer_bytes == 1 ? 0xff : 0xffff;

	for (int i = 0; i < message->len; i++) {
		if (message->flags & I2C_M_RD)
			message->buf[i] = chip->cells[chip->pointer++ & mask];
		else if (i < chip->pointer_bytes)
			chip->pointer = chip->pointer << 8 | message->buf[i];
		else
			chip->cells[chip->pointer++ & mask] = message->buf[i];
	}
}

static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	struct i2c_msg *first = &messages[0];
	struct chip *chip = NULL;

	if (first->addr == FAULTY && first->len > 0 && !(first->flags & I2C_M_RD))
		return -first->buf[0];
	if (first->addr == SLOW && first->len > 0)
		msleep(STRETCH_MS);
	for (int i = 0; i < count; i++) {
		chip = addressed_by(&messages[i]);
		if (!chip)
			return -ENXIO;
		exchange(chip, &messages[i]);
	}
	if (chip->address == WIDE)
		chip->pointer = 0;
	return count;
}

static u32 functionality(struct i2c_adapter *adapter)
{
	return I2C_FUNC_I2C | I2C_FUNC_10BIT_ADDR | I2C_FUNC_SMBUS_EMUL;
}

static const struct i2c_algorithm algorithm = {
	.master_xfer = transfer,
	.functionality = functionality,
};

static struct i2c_adapter adapter = {
	.owner = THIS_MODULE,
	.name = "pendant",
	.algo = &algorithm,
	.nr = 20,
};

static int __init start(void)
{
	static const u16 addresses[] = { WIDE, SECOND, MEMORY, SLOW, TEN_BIT };
	int error;

	for (int i = 0; i < ARRAY_SIZE(chips); i++) {
		chips[i].address = addresses[i];
		chips[i].pointer_bytes = addresses[i] == WIDE ? 2 : 1;
	}
	error = i2c_add_numbered_adapter(&adapter);
	if (error)
		return error;
	claimed = i2c_new_dummy_device(&adapter, CLAIMED);
	return PTR_ERR_OR_ZERO(claimed);
}

module_init(start);
MODULE_DESCRIPTION("I2C adapter for Pendant's tests");
MODULE_LICENSE("Dual MIT/GPL");
