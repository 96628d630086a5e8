"""The earlier home of ``Ranker``."""

from lowfar.scale.ranker import Ranker as Ranker
