"""Compiling the templates takes a tenth of a small job, so it is done once."""

from contextlib import suppress
from pathlib import Path

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from lsa_duck import __version__


class Compiled(FileSystemBytecodeCache):
    """Compiled templates, kept beside Python's own compiled files where that folder can be written to."""

    def __init__(self, kind: str) -> None:
        super().__init__(str(Path(__file__).with_name("__pycache__")), f"{kind}.{__version__}.%s.pyc")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
