"""``python -m lowfar``."""

from lowfar.cli.main import main

main(prog_name="lowfar")
