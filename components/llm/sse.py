"""Splits a streamed reply into server-sent events, however its bytes are split over reads.

`httpx2.EventSource` does not do here. It refuses a reply whose content type is mislabelled, and it drops the
errors that gateways and llama.cpp write into a stream outside the standard, which would hide their cause.
"""

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_DATA = b"data: "


class EventSplitter:
    def __init__(self) -> None:
        self._unfinished_line: list[bytes] = []
        self._after_carriage_return = False
        self._name = b""
        self._data: list[bytes] = []

    def feed(self, received: bytes) -> list[tuple[bytes, bytes]]:
        """The name and data of each event that these bytes complete."""
        if self._after_carriage_return:
            received = received.removeprefix(b"\n")
        self._after_carriage_return = received.endswith(b"\r")
        if b"\r" in received:
            received = received.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._unfinished_line.append(received)
        if b"\n" not in received:
            return []
        text = b"".join(self._unfinished_line)
        events, text = self._plain_events_in(text)
        *lines, rest = text.split(b"\n")
        self._unfinished_line = [rest]
        for line in lines:
            if not line:
                if data := b"\n".join(self._data).strip():
                    events.append((self._name, data))
                self._name, self._data = b"", []
            elif error := self._take_line(line):
                events.append(error)
        return events

    def _plain_events_in(self, text: bytes) -> tuple[list[tuple[bytes, bytes]], bytes]:
        """Nearly all events are one line of data, and can be cut apart at once. Returns what is left, too."""
        whole, _, rest = text.rpartition(b"\n\n")
        if self._name or self._data or not whole.startswith(_DATA):
            return [], text
        pieces = whole.removeprefix(_DATA).split(b"\n\n" + _DATA)
        if whole.count(b"\n") > 2 * (len(pieces) - 1):  # Some piece has a further line.
            return [], text
        return [(b"", data) for data in map(bytes.strip, pieces) if data], rest

    def _take_line(self, line: bytes) -> tuple[bytes, bytes] | None:
        """Returns an event if the line is an error by itself."""
        field, _, value = line.removeprefix(_BYTE_ORDER_MARK).partition(b":")
        if field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif field == b"event":
            self._name = value.strip()
        elif field == b"error":  # Not in the standard, but older llama.cpp servers send it.
            return field, value.strip()
        elif field == b'{"error"':  # A gateway that fails halfway writes its usual body.
            return b"error", line
        return None

    def close(self) -> list[tuple[bytes, bytes]]:
        """The last event, if the server left out the blank line after it."""
        return self.feed(b"\r\n\r\n")
