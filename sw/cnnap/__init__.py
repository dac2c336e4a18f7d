"""Binary associative memories, and a recogniser of logos and stamps that runs on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cnnap.devices.array import open_devices
    from cnnap.devices.interface import Device, NPoint, Willshaw, open_device
    from cnnap.errors import CnnapError, DeviceError, DeviceWarning, InputError, ModelError, TrainingWarning
    from cnnap.memories import Adam, Cmm
    from cnnap.model.model import Model, load
    from cnnap.model.train import train
    from cnnap.search.detection import Box, Detection

__all__ = [
    "Adam",
    "Box",
    "Cmm",
    "CnnapError",
    "Detection",
    "Device",
    "DeviceError",
    "DeviceWarning",
    "InputError",
    "Model",
    "ModelError",
    "NPoint",
    "TrainingWarning",
    "Willshaw",
    "load",
    "open_device",
    "open_devices",
    "train",
]

# Imported on first use, so that the gateware can take cnnap.spec without the golden model coming along.
_HOMES = {
    "memories": ("Adam", "Cmm"),
    "devices.array": ("open_devices",),
    "devices.interface": ("Device", "NPoint", "Willshaw", "open_device"),
    "errors": ("CnnapError", "DeviceError", "DeviceWarning", "InputError", "ModelError", "TrainingWarning"),
    "model.model": ("Model", "load"),
    "search.detection": ("Box", "Detection"),
    "model.train": ("train",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cnnap.{module}"), name)
    raise AttributeError(f"module 'cnnap' has no attribute {name!r}")
