"""What cnnap raises. A message is one line that names the cause."""

import errno


class CnnapError(Exception):
    """Any failure that is not a bug in cnnap."""


class InputError(CnnapError):
    """A page, example or table cannot be used."""


class ModelError(CnnapError):
    """A model file cannot be opened or written."""


class DeviceError(CnnapError):
    """A device is missing, does not suit the model, or failed."""


class LinkError(DeviceError):
    """A board cannot be reached, or no longer can. Another device could do its work."""


class DeviceWarning(UserWarning):
    """One of several devices is missing or has failed, and the others do its work."""


class TrainingWarning(UserWarning):
    """Training succeeded, but something was assumed or is likely to disappoint."""


def is_lack_of_memory(error: Exception) -> bool:
    """OpenCV has one exception for everything, and keeps the latest one's code on the class, so its text must tell."""
    if type(error).__module__ == "cv2":
        return any(sign in str(error) for sign in ("Insufficient memory", "bad_alloc"))
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
