"""``python -m lowfar``."""

from lowfar.cli.launch import launch

launch()
