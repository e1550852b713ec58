"""A second process that strips the second half of a long JSON Lines file to a few keys.

Decoding holds the interpreter's lock, so a thread would gain nothing. The process runs this file
as a script, which therefore imports nothing of nofluke's.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import msgspec

BLOCK = 1 << 20
# Below this size, starting the process costs more than it saves.
SMALLEST = 128 << 20


class SecondHalf(ExitStack):
    """The process, while the context lasts.

    Attributes:
        start: Where its half starts: at the first record of a block. None if it is not running.
    """

    def __init__(self, path: Path, keys: Sequence[str]) -> None:
        super().__init__()
        self.start: int | None = None
        with suppress(OSError):
            alone = (os.cpu_count() or 1) < 2 or not sys.executable or hasattr(sys, "frozen")
            if keys and not alone and (start := _middle(path)):
                self._out = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                command = [sys.executable, "-P", __file__, str(path), str(start), *keys]
                quiet = subprocess.DEVNULL
                process = subprocess.Popen(command, stdin=quiet, stdout=self._out, stderr=quiet)
                self._process, self.start = self.enter_context(process), start
                self.callback(process.kill)

    def succeeded(self) -> bool:
        """Wait for it. It gives up at a NaN or any damage, which the caller then meets itself."""
        return self._process.wait() == 0

    def pieces(self) -> Iterator[bytes]:
        self._out.seek(0)
        return _pieces(self._out)


def _middle(path: Path) -> int | None:
    if not path.is_file() or (size := path.stat().st_size) < SMALLEST:
        return None
    with path.open("rb") as stream:
        plain = stream.read(1) == b"{"
        middle = stream.seek(size // 2 // BLOCK * BLOCK)
        seam = stream.read(BLOCK).find(b"\n{")
    return middle + seam + 1 if plain and seam >= 0 else None


def _pieces(stream: IO[bytes]) -> Iterator[bytes]:
    # Larger pieces would each take fresh memory from the system, which is slow.
    while block := stream.read(1 << 16):
        yield block + stream.readline(SMALLEST)


def _strip(path: str, start: str, *keys: str) -> None:
    names = {f"field{number}": key for number, key in enumerate(keys)}
    fields = [(name, msgspec.Raw, msgspec.Raw(b"null")) for name in names]
    decoder = msgspec.json.Decoder(msgspec.defstruct("Row", fields, rename=names, gc=False))
    with Path(path).open("rb") as stream:
        stream.seek(int(start))
        for piece in _pieces(stream):
            rows = decoder.decode_lines(piece)
            sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))


if __name__ == "__main__":
    _strip(*sys.argv[1:])
