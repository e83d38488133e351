// SPDX-License-Identifier: MIT
// A PWM chip for tests, with the limits that conformance/pwm.ts describes. Its parameters show what
// channel 0 is doing. Channel 1 does nothing.
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pwm.h>

/* The period, the duty cycle, the polarity and whether it runs. */
static unsigned long long output[4];
module_param_array(output, ullong, NULL, 0444);

/* The highest duty cycle that it has run at, in thousandths. Write -1 to start again. */
static int peak = -1;
module_param(peak, int, 0644);

static int apply(struct pwm_chip *chip, struct pwm_device *pwm, const struct pwm_state *state)
{
	/* Older kernels refuse the first two even while the output is stopped. */
	if (!state->period || state->duty_cycle > state->period || state->period > NSEC_PER_SEC)
		return -EINVAL;
	if (state->enabled && state->polarity != pwm->state.polarity)
		return -EBUSY;
	if (pwm->hwpwm != 0)
		return 0;
	output[0] = state->period;
	output[1] = state->duty_cycle;
	output[2] = state->polarity;
	output[3] = state->enabled;
	peak = max_t(int, peak, state->enabled ? 1000 * state->duty_cycle / state->period : 0);
	return 0;
}

static const struct pwm_ops ops = { .apply = apply };

static int probe(struct platform_device *device)
{
	struct pwm_chip *chip = devm_pwmchip_alloc(&device->dev, 2, 0);

	if (IS_ERR(chip))
		return PTR_ERR(chip);
	chip->ops = &ops;
	memset(output, 0, sizeof(output));
	peak = -1;
	return devm_pwmchip_add(&device->dev, chip);
}

static struct platform_driver driver = { .probe = probe, .driver.name = "pendant-pwm" };

static int __init start(void)
{
	int error = platform_driver_register(&driver);

	return error ?: PTR_ERR_OR_ZERO(platform_device_register_simple("pendant-pwm", -1, NULL, 0));
}

module_init(start);
MODULE_DESCRIPTION("PWM chip for Pendant's tests");
MODULE_LICENSE("Dual MIT/GPL");
