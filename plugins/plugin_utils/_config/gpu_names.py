"""Names the GPUs that the probe found on the PCI bus, from the catalog."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._facts.gpus import Gpu
from .catalog import Catalog


def name_gpus(gpus: Iterable[Gpu], catalog: Catalog) -> None:
    """What the driver said of a GPU stands. An id that the catalog lacks stays without a name."""
    unnamed = [gpu for gpu in gpus if not (gpu["name"] and gpu["arch"])]
    rows = catalog.table("gpus", "vendor_id", "device_id") if unnamed else []
    known = {(row["vendor_id"], row["device_id"]): row for row in rows}
    for gpu in unnamed:
        row = known.get((gpu["vendor_id"], gpu["device_id"] or ""), {})
        gpu["name"] = gpu["name"] or row.get("name") or None
        gpu["arch"] = gpu["arch"] or row.get("arch") or None
