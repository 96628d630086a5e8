"""``lowfar calibrate``."""

import lowfar
from lowfar.cli.flags import JSON, command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.options.deploying import CalibrateOptions

_OUTPUT = output_option("Save it, for lowfar apply and for {--calibration}.")


@command(CalibrateOptions, output=_OUTPUT, as_json=JSON)
def calibrate(typed: Invocation) -> None:
    """Turn scores into log-likelihood ratios, or fuse systems.

    lowfar calibrate dev.txt --key dev_trials.txt -o calibration.json
    lowfar calibrate dev.csv --score cosine --score plda -o fusion.json
    """
    from lowfar.decisions.stored import check_place
    from lowfar.output.text.fitted import calibration_summary

    typed.check_outputs(lambda path: check_place(path, "calibration"))
    fitted = typed.run(lowfar.calibrate)
    typed.print(fitted, calibration_summary(fitted))
