"""The benchmark command."""

import sys

from bench.environment import configure
from bench.options import parse

options = parse(sys.argv[1:])
configure(options.threads, options.isa)

# Libraries read their settings as they load, so nothing above may import NumPy.
from bench.run import run  # noqa: E402

sys.exit(run(options))
