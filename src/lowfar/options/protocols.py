"""The options that follow a community's protocol."""

from lowfar.options.declaration import Columns, Options, Table, option
from lowfar.wording.language import later


class ProtocolOptions(Options):
    heading = later("Protocols")

    preset: str | None = option(
        "A community's metrics: stego, alaska2, voxceleb, sre, asvspoof5, biometric, lfw, pad or "
        "watermark.",
        "NAME",
    )
    asv: Table | None = option("The speaker verifier's scores, for the t-DCF.", "FILE")
    asv_key: Table | None = option("The key of those scores, if it is a separate file.", "FILE")
    equalise: Columns = option(
        "Give each partition the same weight within each class, as in NIST SRE.",
        "COL|none",
        many=True,
    )
