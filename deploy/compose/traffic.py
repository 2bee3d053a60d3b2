"""Sends the demo's last hour to the OTLP/HTTP endpoint in the argument, and then a session every second."""

import sys

from seamwatch.lab.scripted.demo import Traffic

traffic = Traffic(sys.argv[1], seed=1, depth=3)
traffic.send_last_hour()
traffic.keep_sending()
