// The peer of modbus.test.ts: libmodbus as unit 17, with 200 registers that each hold 3 times
// their address. It ends when its port goes away.
#include <modbus/modbus.h>
#include <stdio.h>

int main(int argc, char **argv) {
  modbus_t *bus = modbus_new_rtu(argv[argc - 1], 19200, 'N', 8, 1);
  modbus_mapping_t *map = modbus_mapping_new(0, 0, 200, 0);
  for (int address = 0; address < 200; address++) map->tab_registers[address] = 3 * address;
  if (modbus_set_slave(bus, 17) < 0 || modbus_connect(bus) < 0) return 1;
  puts("ready");
  fflush(stdout);

  uint8_t request[MODBUS_RTU_MAX_ADU_LENGTH];
  for (int length; (length = modbus_receive(bus, request)) >= 0;) {
    if (length > 0) modbus_reply(bus, request, length, map);
  }
  return 0;
}
