import dataclasses
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@dataclasses.dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)

    def refused(self, *words):
        """Whether this was a one-line refusal that names each of `words`."""
        return self.status == 2 and len(self.err.splitlines()) == 1 and all(w in self.err for w in words)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from latticeseg_tools.cli import main

    def run(*argv):
        capsys.readouterr()
        status = main([str(word) for word in argv])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def write_video():
    """Save RGB frames as a video; the default codec is lossless."""
    import av

    def write(path, frames, codec="ffv1", layout="bgr0"):
        with path.open("wb") as file, av.open(file, "w") as container:
            stream = container.add_stream(codec, rate=25)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            stream.codec_context.pix_fmt = layout
            for frame in frames:
                source = "rgb24" if frame.dtype == np.uint8 else "rgb48le"
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=source)))
            container.mux(stream.encode())

    return write
