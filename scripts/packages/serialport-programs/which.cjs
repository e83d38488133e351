// Says whether each of the two overrides has taken effect.
console.log(
  require("serialport").SerialPort.binding.isPendant,
  require("serialport-8").Binding.isPendant,
);
