"""`python -m jb_env` is the jb-env command."""

from jb_env.cli import main

raise SystemExit(main())
