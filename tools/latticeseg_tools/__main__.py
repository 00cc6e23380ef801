"""The `latticeseg` process: `cli.main`, with the handling of signals, streams and limits around it."""

import io
import os
import signal
import sys

from latticeseg_tools.output.limits import reached_limit


def program() -> int:
    # Unwinding, unlike the default death, removes scratch files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from latticeseg_tools.cli import main  # Here, because Ctrl-C may come during the imports.

        return main()
    except KeyboardInterrupt:
        print("latticeseg: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception as error:
        if not (limit := reached_limit(error)):
            raise
        print("latticeseg:", limit, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(program())
