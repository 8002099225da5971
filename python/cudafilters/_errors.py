"""What goes wrong."""


class Error(RuntimeError):
    """A pipeline could not be made, or failed. `debug` is GStreamer's text for developers."""

    def __init__(self, message: str, debug: str = "") -> None:
        super().__init__(message)
        self.debug = debug


class NotInstalledError(Error):
    """GStreamer or the cudafilters plugin is missing."""


class SettingError(Error, ValueError):
    """A wrong argument, which only GStreamer could find wrong."""


class PipelineWarning(RuntimeWarning):
    """A warning on the pipeline's bus, such as that there is no GPU."""
