# Serves one client with pyserial's own RFC 2217 server, on loopback, over a port that echoes: `example`
# It prints its port number, and then each thing that reaches the serial port.
import runpy
import socket
import sys
import time

from serial.urlhandler import protocol_loop

Redirector = runpy.run_path(sys.argv[1])["Redirector"]


class Port(protocol_loop.Serial):
    def write(self, data):
        if data:
            print("data", data.hex())
        return super().write(data)

    def _update_dtr_state(self):
        print("dtr", self._dtr_state)

    def _update_rts_state(self):
        print("rts", self._rts_state)


class SlowClient(socket.socket):
    """Reads late, so that what is sent together arrives in one chunk, as on a real network."""

    def recv(self, size):
        time.sleep(0.03)
        return super().recv(size)


with socket.create_server(("127.0.0.1", 0)) as listener:
    print(listener.getsockname()[1], flush=True)
    client = SlowClient(fileno=listener.accept()[0].detach())

port = Port(timeout=0.05)
port.port = "loop://"
port.open()
print("open")
Redirector(port, client).shortcircuit()
print(port.baudrate, port.parity)
