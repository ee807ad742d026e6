"""Wireshark's dissectors, as an independent reader of what we write."""

import json
import subprocess

from tests.support.needs import need


def dissect(packets, framing, options, fields):
    """Give each packet's values for each field, as `{field: [value, ...]}`. They are read as inbound, to an SMSC."""
    dump = "".join(f"I 0000 {packet.hex(' ')}\n" for packet in packets).encode()
    capture = subprocess.run(
        [need("text2pcap"), "-q", "-D", *framing, "-", "-"], input=dump, capture_output=True, check=True
    )
    command = [need("tshark"), "-n", "-r", "-", *options, "-T", "json", *(f"-e{field}" for field in fields)]
    output = subprocess.run(command, input=capture.stdout, capture_output=True, check=True).stdout
    return [packet["_source"]["layers"] for packet in json.loads(output)]
